/* A trained model, read in place from its image. docs/formats.md gives the bytes. */
#ifndef JUDDER_MODEL_H
#define JUDDER_MODEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JUDDER_IMAGE_MAX 32768 /* bytes */
#define JUDDER_WINDOW_MAX 1024 /* samples */
#define JUDDER_AXES_MAX 3

typedef struct {
  uint32_t id;      /* the image's CRC-32, which is also its last four bytes */
  float rate;       /* Hz, of the training recordings */
  float peak;       /* g: the sensor's range must reach this far */
  float resolution; /* g: one count of the sensor that made the training recordings; 0 if too fine to tell */
  uint16_t window;  /* samples */
  uint8_t axes;     /* how many */
  uint8_t axis[JUDDER_AXES_MAX]; /* which: 0 for x, 1 for y, 2 for z, ascending */
} judder_model;

/* Checks every byte of an image and points `model` into it. The image is aligned to 16 bytes and outlives the model.
 * Returns 0, or a negative error. */
int judder_model_open(judder_model *model, const void *image, size_t size);

/* A few lower-case words for an error from judder_model_open. */
const char *judder_model_error(int error);

/* CRC-32 as in zlib. Start with 0; pass the result back in to go on. */
uint32_t judder_crc32(uint32_t crc, const void *data, size_t size);

#ifdef __cplusplus
}
#endif
#endif
