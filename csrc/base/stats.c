#include "base/stats.h"

cg_counters cg_stats;
