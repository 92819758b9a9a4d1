// Transcendentals in double precision: where each body is on its orbit, by Kepler's equation.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void orbits(__global const double *period, __global const double *eccentricity, double time,
                     __global double *angle, __global double *magnitude)
{
    int i = get_global_id(0);
    double e = eccentricity[i], mean = 2 * M_PI * time / period[i], anomaly = mean;
    for (int step = 0; step < 6; step++)
        anomaly -= (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
    angle[i] = atan2(sqrt(1 - e * e) * sin(anomaly), cos(anomaly) - e);
    magnitude[i] = 5 * log10(pow(period[i], 2.0 / 3) * (1 - e * cos(anomaly)));
}
