/* The way into images and samplers: see descriptor.h. */

const private void *__lanecl_image_descriptor(const private void *image) { return image; }

uint __lanecl_sampler_bits(uint sampler) { return sampler; }
