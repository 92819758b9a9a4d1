// A transcendental sum: the wave that a cloud of atoms scatters in each direction.
__kernel void scattering(__global const float4 *atoms, int count, __global const float4 *directions,
                         __global float2 *wave)
{
    float4 q = directions[get_global_id(0)];
    float2 sum = 0.0f;
    for (int i = 0; i < count; i++) {
        float phase = dot(q.xyz, atoms[i].xyz);
        sum += exp(-q.w * atoms[i].w) * (float2)(cos(phase), sin(phase));
    }
    wave[get_global_id(0)] = sum;
}
