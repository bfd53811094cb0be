"""Checks addresses with a regular expression that is slow on some of them, and stores the rest."""

import hashlib
import json
import re

ADDRESS = re.compile(r"([a-z]+\.?)+@example\.org")


def validate_email(address):
    return ADDRESS.fullmatch(address) is not None


class Account:
    def __init__(self, address, password):
        self.address = address
        self.key = hashlib.pbkdf2_hmac("sha256", password, address.encode(), 2000).hex()

    def to_json(self):
        return json.dumps({"address": self.address, "key": self.key, "slots": list(range(3000))})


def sign_up(address):
    if validate_email(address):
        return Account(address, b"correct horse").to_json()


for _ in range(200):
    sign_up("someone@example.org")
    sign_up("someonewithatypo@example.ogr")
