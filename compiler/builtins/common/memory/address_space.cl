/* Where a generic pointer points. Clang calls the first three for to_global and its kin. */
#include "../families.h"
#include "../primitives.h"

enum { PRIVATE_SPACE = 0, GLOBAL_SPACE = 1, LOCAL_SPACE = 3 };

#define POINTS_INTO(space, pointer) (__lanecl_address_space((ulong)(pointer)) == (space))

global void *__to_global(void *p) { return POINTS_INTO(GLOBAL_SPACE, p) ? (global void *)p : 0; }
local void *__to_local(void *p) { return POINTS_INTO(LOCAL_SPACE, p) ? (local void *)p : 0; }
private void *__to_private(void *p) { return POINTS_INTO(PRIVATE_SPACE, p) ? (private void *)p : 0; }

OVERLOAD cl_mem_fence_flags get_fence(const void *p) {
    return POINTS_INTO(LOCAL_SPACE, p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
OVERLOAD cl_mem_fence_flags get_fence(void *p) { return get_fence((const void *)p); }
