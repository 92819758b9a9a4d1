/* The work-item functions. */
#include "primitives.h"

#define OVERLOAD __attribute__((overloadable))

/* `beyond` is the answer for a dimension that cannot exist. */
#define BY_DIMENSION(function, primitive, beyond)                                                  \
    OVERLOAD size_t function(uint dimension) {                                                     \
        size_t x = __lanecl_##primitive##_0(), y = __lanecl_##primitive##_1();                     \
        size_t z = __lanecl_##primitive##_2();                                                     \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond;              \
    }

BY_DIMENSION(get_global_id, global_id, 0)
BY_DIMENSION(get_local_id, local_id, 0)
BY_DIMENSION(get_group_id, group_id, 0)
BY_DIMENSION(get_global_offset, global_offset, 0)
BY_DIMENSION(get_global_size, global_size, 1)
BY_DIMENSION(get_local_size, local_size, 1)
BY_DIMENSION(get_enqueued_local_size, enqueued_local_size, 1)
BY_DIMENSION(get_num_groups, group_count, 1)

OVERLOAD uint get_work_dim(void) { return __lanecl_work_dim(); }

OVERLOAD size_t get_global_linear_id(void) {
    size_t x = __lanecl_global_id_0() - __lanecl_global_offset_0();
    size_t y = __lanecl_global_id_1() - __lanecl_global_offset_1();
    size_t z = __lanecl_global_id_2() - __lanecl_global_offset_2();
    return (z * __lanecl_global_size_1() + y) * __lanecl_global_size_0() + x;
}

OVERLOAD size_t get_local_linear_id(void) { return __lanecl_local_linear_id(); }
