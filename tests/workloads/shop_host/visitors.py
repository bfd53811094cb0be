"""visitors.py URL...: asks for each of them, about ten times a second."""

import random
import sys
import time
import urllib.request

while True:
    for url in sys.argv[1:]:
        urllib.request.urlopen(url).read()
    time.sleep(random.expovariate(10))
