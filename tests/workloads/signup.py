"""A service with a slow regular expression, for the demo: signup.py [SECONDS]"""

import json
import re
import sys
import time


def validate_email(address):
    return re.fullmatch(r"([a-z]+\.?)+@example\.org", address) is not None


def render(user):
    return json.dumps([user] * 200, indent=2)


def handle(address):
    return render({"address": address, "valid": validate_email(address)})


end = time.process_time() + float(sys.argv[1] if sys.argv[1:] else 0.5)
while time.process_time() < end:
    handle("someonewithatypo@example.ogr")
