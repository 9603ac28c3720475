/* Writes what has been learned as a model image. Mirrors judder_export/image.py; docs/formats.md gives the bytes. */
#include <string.h>

#include "detect/image.h"
#include "learn/parts.h"

#define WHITENING_ONE 16384  /* leaves a row's sum of sizes under the 2^17 that the reader allows */
#define SINGLE_SIGMAS 2.33f  /* the 99th percentile, as the laptop takes for one window */
#define AVERAGE_SIGMAS 0.67f /* the 75th, for their average */

typedef struct {
  const judder_learner *learner;
  const judder_model *model;
  judder_sink sink; /* NULL only to count the bytes */
  void *context;
  uint32_t size, crc;
  uint32_t gap_start; /* where the content of the section before the detector's begins */
  bool failed;
  uint8_t modes; /* that are written */
  const judder_learned_mode *mode[JUDDER_MODES_MAX];
  uint8_t buffer[256];
} writer;

static void flush(writer *out, uint32_t size) {
  out->crc = judder_crc32(out->crc, out->buffer, size);
  out->failed = out->failed || (size && !out->sink(out->context, out->buffer, size));
}

static void put(writer *out, const void *data, size_t size) {
  for (const uint8_t *byte = data; out->sink && size; size--) {
    out->buffer[out->size++ % sizeof out->buffer] = *byte++;
    if (out->size % sizeof out->buffer == 0) flush(out, sizeof out->buffer);
  }
  out->size += (uint32_t)size;
}

#define PUT(out, type, value) put(out, &(type){(type)(value)}, sizeof(type))

static void pad(writer *out) { put(out, "\0\0\0", -out->size % 4); }

static char *add_hertz(char *to, float hertz, int decimals) {
  char digits[12];
  int count = 0;
  for (int i = 0; i < decimals; i++) hertz *= 10;
  for (int32_t rest = judder_round(hertz); rest || count <= decimals; rest /= 10) {
    digits[count++] = (char)('0' + rest % 10);
  }
  while (count--) {
    *to++ = digits[count];
    if (decimals && count == decimals) *to++ = '.';
  }
  return to;
}

static void write_labels(writer *out) {
  const judder_model *model = out->model;
  if (out->learner->base) {
    put(out, model->labels, (model->bands + 1u) * JUDDER_LABEL_BYTES);
    return;
  }
  const uint16_t *edges = model->spectrum.edges;
  const float bin_hertz = model->rate / model->spectrum.size;
  int narrowest = JUDDER_FFT_MAX;
  for (int band = 0; band < model->bands; band++) narrowest = judder_min(narrowest, edges[band + 1] - edges[band]);
  const int decimals = (float)narrowest * bin_hertz >= 2 ? 0 : (float)narrowest * bin_hertz >= 0.2f ? 1 : 3;
  put(out, (const char[JUDDER_LABEL_BYTES]){"MAD"}, JUDDER_LABEL_BYTES);
  for (int band = 0; band < model->bands; band++) {
    char label[JUDDER_LABEL_BYTES] = "", *end = add_hertz(label, (edges[band] - 0.5f) * bin_hertz, decimals);
    *end++ = '-';
    memcpy(add_hertz(end, (edges[band + 1] - 0.5f) * bin_hertz, decimals), " Hz", 3);
    put(out, label, sizeof label);
  }
}

static void write_features(writer *out) {
  const judder_model *model = out->model;
  const judder_spectrum_plan *plan = &model->spectrum;
  if (!model->bands) {
    put(out, model->steps_per_g, model->axes * sizeof(float));
    return;
  }
  put(out, plan->floors, (model->bands + 1u) * sizeof(float));
  put(out, plan->sine, plan->size / 2u * sizeof(int32_t));
  for (int i = 0; i < plan->size / 2; i++) PUT(out, uint32_t, 0u - (uint32_t)plan->sine[i]);
  put(out, plan->taper, plan->frame * sizeof(int16_t));
  pad(out);
  put(out, plan->place, plan->size / 2u);
  for (int bin = 0, band = 0; bin < plan->size / 2; bin++) {
    if (bin >= plan->edges[band]) band++;
    PUT(out, uint8_t, band);
  }
}

/* A base's mode that has not changed is copied exactly. */
static judder_norm norm_of(const writer *out, int number, int feature) {
  const judder_learned_mode *mode = out->mode[number];
  if (!mode->changed) return out->model->norms[number * out->model->features + feature];
  const float spread = judder_square_root(judder_mode_variance(out->learner, mode, feature));
  return (judder_norm){judder_max(judder_round(mode->mean[feature] * JUDDER_FEATURE_UNIT), 0),
                       judder_max(judder_round(0x1p48f / JUDDER_FEATURE_UNIT / spread), 1)};
}

static void write_modes(writer *out) {
  int32_t volumes[JUDDER_MODES_MAX], least = INT32_MAX; /* the sum of log2(spread), times 1024 */
  for (int number = 0; number < out->modes; number++) {
    volumes[number] = 0;
    for (int i = 0; i < out->model->features; i++) {
      const judder_norm norm = out->sink ? norm_of(out, number, i) : (judder_norm){0, 1};
      put(out, &norm, sizeof norm);
      volumes[number] -= judder_level_of((float)norm.per_spread);
    }
    least = judder_min(least, volumes[number]);
  }
  for (int number = 0; number < out->modes; number++) {
    PUT(out, float, (float)(volumes[number] - least) * (2 / JUDDER_LOG2_E / 1024));
  }
}

/* The spreads by which a feature moves when the whole spectrum rises by JUDDER_GAIN_SPREAD: the modes' mean. */
static float gain_of(const writer *out, int feature) {
  float sum = 0;
  for (int number = 0; number < out->modes; number++) sum += (float)norm_of(out, number, feature).per_spread;
  return JUDDER_GAIN_SPREAD * JUDDER_LOG2_E * sum / out->modes * (JUDDER_FEATURE_UNIT / 0x1p48f);
}

/* The features are taken as independent, but for their rising and falling together. So the covariance is the identity
 * plus the outer product of the gains, and the inverse of its Cholesky factor can be written out row by row. */
static void write_detector(writer *out) {
  const judder_model *base = out->learner->base;
  if (base) {
    put(out, base->detector_tables, base->detector_size);
    return;
  }
  float gains[JUDDER_FEATURES_MAX], precision = 1;
  for (int row = 0; row < out->model->features; row++) {
    const float gain = gains[row] = out->sink ? gain_of(out, row) : 0;
    const float scale = WHITENING_ONE / judder_square_root(1 + gain * gain / precision),
                before = -scale * gain / precision;
    for (int i = 0; i < row; i++) PUT(out, int16_t, judder_round(before * gains[i]));
    PUT(out, int16_t, judder_round(scale));
    for (int i = row + 1; i % 4; i++) PUT(out, int16_t, 0);
    precision += gain * gain;
  }
}

/* A score at so many standard deviations above its mean, for features of that variance which have also drifted. */
static float threshold(float features, float variance, float sigmas) {
  const float drift = JUDDER_DRIFT + JUDDER_DRIFT_SCATTER / judder_square_root(features);
  return features * (variance + drift) + sigmas * judder_square_root(2 * features * variance * (variance + 2 * drift));
}

static void set_thresholds(const writer *out, judder_image_header *header) {
  float measured = 0, windows = 0;
  for (int number = 0; number < out->modes; number++) {
    const judder_learned_mode *mode = out->mode[number];
    for (int i = 0; i < out->model->features; i++) {
      measured +=
          mode->windows * judder_measured_variance(out->learner, mode, i) / judder_mode_variance(out->learner, mode, i);
    }
    windows += mode->windows;
  }
  const float features = out->model->features, variance = measured / windows / features;
  const float unit = 1.0f / WHITENING_ONE / WHITENING_ONE;
  header->per_threshold = unit / threshold(features, variance, SINGLE_SIGMAS);
  header->per_evidence_threshold = unit / threshold(features, variance / JUDDER_AVERAGED, AVERAGE_SIGMAS);
}

static void write_header(writer *out, uint32_t size) {
  const judder_model *model = out->model;
  const judder_spectrum_plan *plan = &model->spectrum;
  judder_image_header header = {
      .magic = {'J', 'U', 'D', 'M'},
      .version = JUDDER_IMAGE_VERSION,
      .window = model->window,
      .size = size,
      .rate = model->rate,
      .peak = judder_larger(model->peak, out->learner->learned.sure.peak),
      .resolution = model->resolution,
      .per_threshold = model->per_threshold,
      .per_evidence_threshold = model->per_evidence_threshold,
      .kind = model->kind,
      .modes = out->modes,
      .bands = model->bands,
      .fft_size = plan->size,
      .frame = plan->frame,
      .frames = plan->frames,
      .hop = plan->hop,
      .spike_margin = plan->spike_margin,
      .power_scale = plan->power_scale,
      .count = model->count,
      .tflite_size = model->tflite_size,
  };
  for (int axis = 0; axis < model->axes; axis++) header.axis_bits |= (uint8_t)(1 << model->axis[axis]);
  if (!out->learner->base && out->sink) set_thresholds(out, &header);
  put(out, &header, sizeof header);
}

/* The first (`side` -1) or last (1) of the `count` lines whose levels raise the mask at `line`. */
JUDDER_INLINE int widened(int line, int count, int side) {
  return judder_clamp(line + side * (1 + (int)(JUDDER_MASK_WIDENING * (float)line)), 0, count - 1);
}

static void put_mask(writer *out, judder_level level, judder_level base) {
  PUT(out, int16_t, judder_clamp(judder_max(level, out->learner->base ? base : level) / 4, INT16_MIN, INT16_MAX));
}

static void write_limits(writer *out) {
  const judder_model *model = out->model;
  const judder_limits limits = judder_learned_limits(out->learner);
  put(out, &limits, sizeof limits);
  for (int number = 0; number < out->modes; number++) PUT(out, judder_level, out->mode[number]->loudness);
  const int last = model->lines - 1;
  for (int axis = 0; axis < model->axes; axis++) {
    const int16_t *mask = model->mask + axis * model->lines;
    const int16_t *lines = out->learner->learned.sure.lines + axis * model->lines;
    for (int line = 0; line < last; line++) {
      judder_level level = INT32_MIN;
      for (int i = widened(line, last, -1); i <= widened(line, last, 1); i++)
        level = judder_max(level, 4 * mask[i] + lines[i]);
      put_mask(out, level, 4 * mask[line]);
    }
    put_mask(out, 4 * mask[last] + lines[last] + (last ? JUDDER_DB(JUDDER_IMPACT_MARGIN) : 0), 4 * mask[last]);
  }
}

static void write_zoom(writer *out) {
  const judder_model *model = out->model;
  const int count = model->lines - 1;
  PUT(out, uint32_t, model->decimation);
  for (int signal = 0; signal <= model->axes; signal++) {
    const int16_t *lines = out->learner->learned.zoom_lines + signal * count;
    for (int line = 0; line < count; line++) {
      judder_level level = INT32_MIN;
      for (int i = widened(line, count, -1); out->learner->learned.zoom_views && i <= widened(line, count, 1); i++) {
        level = judder_max(level, judder_zoom_mask(model, signal, i) + lines[i]);
      }
      put_mask(out, level, judder_zoom_mask(model, signal, line));
    }
  }
}

/* The section is written twice: first with no sink, to find its size. */
static void write_section(writer *out, const char *tag, void (*write)(writer *)) {
  const judder_sink sink = out->sink;
  const uint32_t start = out->size;
  out->sink = NULL;
  write(out);
  const uint32_t size = (out->size - start + 3) & ~3u;
  out->sink = sink;
  out->size = start;
  put(out, tag, 4);
  PUT(out, uint32_t, size);
  write(out);
  pad(out);
}

/* A network's tables must lie as they did, to 16 bytes, so an optional section fills the gap before them. */
static void write_gap(writer *out) {
  const uint32_t wanted = (uint32_t)(uintptr_t)out->model->detector_tables - sizeof(judder_section_header);
  put(out, (const uint8_t[16]){0}, (wanted - out->gap_start) % 16);
}

static void write_body(writer *out, uint32_t size, const void *extra, uint32_t extra_size) {
  const judder_model *base = out->learner->base;
  write_header(out, size);
  write_section(out, "LABL", write_labels);
  write_section(out, "FEAT", write_features);
  write_section(out, "MODE", write_modes);
  out->gap_start = out->size + sizeof(judder_section_header);
  if (out->model->tflite) write_section(out, "gap ", write_gap);
  write_section(out, "DETC", write_detector);
  if (!base || base->limits) write_section(out, "LIMS", write_limits);
  const bool viewed = out->learner->learned.zoom_views + JUDDER_ZOOM_RUN > JUDDER_ZOOM_VIEWS_MIN;
  if (base ? base->decimation : viewed) write_section(out, "ZOOM", write_zoom);
  put(out, extra, extra_size);
}

static void start_writer(writer *out, const judder_learner *learner) {
  *out = (writer){.learner = learner, .model = &learner->model};
  for (int number = 0; number < learner->learned.modes; number++) {
    if (!learner->learned.mode[number].provisional) out->mode[out->modes++] = learner->learned.mode + number;
  }
}

uint32_t judder_learner_size(const judder_learner *learner, uint32_t extra_size) {
  if (!learner->learned.steady_windows) return 0;
  writer out;
  start_writer(&out, learner);
  write_body(&out, 0, NULL, extra_size);
  const uint32_t size = out.size + sizeof out.crc;
  return size > JUDDER_IMAGE_MAX ? 0 : size;
}

uint32_t judder_learner_write(const judder_learner *learner, const void *extra, uint32_t extra_size, judder_sink sink,
                              void *context) {
  const uint32_t size = judder_learner_size(learner, extra_size);
  if (!size) return 0;
  writer out;
  start_writer(&out, learner);
  out.sink = sink;
  out.context = context;
  write_body(&out, size, extra, extra_size);
  flush(&out, out.size % sizeof out.buffer);
  return !out.failed && sink(context, &out.crc, sizeof out.crc) ? size : 0;
}
