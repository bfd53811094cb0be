#pragma once
#include "tools/profile/counters.h"
