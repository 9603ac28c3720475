// The few TFLite Micro names that firmware/src uses. It accepts no network, so the core's own loop has to serve.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TFLITE_SCHEMA_VERSION 3
enum TfLiteStatus { kTfLiteOk, kTfLiteError };
enum TfLiteType { kTfLiteFloat32 };
struct TfLiteTensor {
  TfLiteType type;
  size_t bytes;
  struct {
    float *f;
  } data;
};

namespace flatbuffers {
struct Verifier {
  Verifier(const uint8_t *, size_t) {}
};
template <typename T>
struct Vector {
  const T *Get(size_t) const { return nullptr; }
};
template <typename T>
size_t VectorLength(const Vector<T> *) {
  return 0;
}
}  // namespace flatbuffers

namespace tflite {
struct SubGraph {
  const flatbuffers::Vector<int> *operators() const { return nullptr; }
};
struct Model {
  uint32_t version() const { return 0; }
  const flatbuffers::Vector<SubGraph> *subgraphs() const { return nullptr; }
};
inline bool VerifyModelBuffer(flatbuffers::Verifier &) { return false; }
inline const Model *GetModel(const void *bytes) { return static_cast<const Model *>(bytes); }
template <unsigned count>
struct MicroMutableOpResolver {
  TfLiteStatus AddFullyConnected() { return kTfLiteOk; }
};
struct MicroInterpreter {
  MicroInterpreter(const Model *, const MicroMutableOpResolver<1> &, uint8_t *, size_t) {}
  TfLiteStatus AllocateTensors() { return kTfLiteError; }
  TfLiteStatus Invoke() { return kTfLiteError; }
  TfLiteTensor *input(size_t) { return &tensor; }
  TfLiteTensor *output(size_t) { return &tensor; }
  TfLiteTensor tensor;
};
}  // namespace tflite
