#include "tests/unit.h"
