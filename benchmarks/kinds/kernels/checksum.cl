// Table look-ups: the CRC-32 of one record a work-item, four bytes at a time.
__kernel void checksum(__global const uint *records, __constant uint *tables, __global uint *out,
                       uint words)
{
    uint id = get_global_id(0);
    uint crc = 0xFFFFFFFFu;
    for (uint i = 0; i < words; i++) {
        crc ^= records[i * get_global_size(0) + id];
        crc = tables[768 + (crc & 255)] ^ tables[512 + ((crc >> 8) & 255)]
            ^ tables[256 + ((crc >> 16) & 255)] ^ tables[crc >> 24];
    }
    out[id] = ~crc;
}
