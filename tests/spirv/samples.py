"""Kernels of `(global int *out, global float *in)` that cover the reader between them."""

HEAD = "kernel void k(global int *out, global float *in) { size_t i = get_global_id(0);"
SOURCES = {
    "control flow": HEAD
    + """
        int total = 0;
        for (int n = 0; n < (int)i % 7; n++)
            switch (n) { case 0: case 4: total += 3; break; case 2: continue; default: total ^= n; }
        out[i] = in[i] > 0 && total ? total : -total; }""",
    "structs and calls": """
        typedef struct { char tag; float3 at; short list[3]; } Item;
        constant int table[4] = {5, -6, 7, 8};
        Item make(float x, int n) { Item item; item.tag = n; item.at = (float3)(x, 2 * x, 3);
            for (int j = 0; j < 3; j++) item.list[j] = table[(n + j) & 3]; return item; }
        int weigh(Item item) { return item.tag + (int)(item.at.y * 64) + item.list[2]; }"""
    + HEAD
    + "out[i] = weigh(make(in[i], i)); }",
    "math": HEAD
    + """
        float whole, x = in[i];
        float4 v = sin((float4)(x, 1, 2, x * x)).wzyx;
        float y = fract(x, &whole) + pown(x, 3) + dot(v, v) + clamp(x, -.5f, .5f);
        out[i] = convert_int_sat_rtn((y + whole) * 1024) + isnan(sqrt(x)); }""",
    "integers": HEAD
    + """
        uint a = as_uint(in[i]); int b = a;
        out[i] = mul_hi(a, 77u) ^ mul_hi(b, 77) ^ rotate(a, 5u) ^ clz(a) ^ abs_diff(b, 9)
            ^ max(b, 3) ^ max(a, 3u) ^ b / 7 ^ a % 9 ^ b >> 3 ^ convert_uchar_sat(b); }""",
    "vector memory": HEAD
    + """
        float3 v = vload3(i / 4, in); ushort bits[2];
        vstore_half2_rtz(v.xy, 0, (half *)bits);
        out[i] = bits[0] + as_int(vload_half(1, (half *)bits)); }""",
    "local memory and atomics": HEAD
    + """
        local int tile[16], total; int l = get_local_id(0);
        tile[l] = in[i] * 100; if (l == 0) total = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&total, tile[15 - l]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = total + tile[l ^ 1] + get_num_groups(0) + get_work_dim(); }""",
    "groups": HEAD
    + """
        int x = in[i] * 100;
        out[i] = work_group_scan_inclusive_add(x) + sub_group_reduce_max((uint)x)
            + sub_group_broadcast(x, 3) + get_sub_group_local_id() + work_group_any(x > 150); }""",
    "sub-group extensions": HEAD
    + """
        int x = in[i] * 100;
        out[i] = sub_group_shuffle_xor(x, 1) + sub_group_ballot(x > 0).x + sub_group_elect()
            + sub_group_clustered_reduce_add(x, 4) + sub_group_non_uniform_reduce_xor(x); }""",
    "generic pointers": "int get(int *p) { return *p + (to_global(p) ? 100 : 0); }"
    + HEAD
    + "int own = i; out[i] = 7; out[i] = get(i & 1 ? (int *)&own : (int *)&out[i]); }",
}
