#include "base/hooks.h"

cg_hook_table cg_hooks;
