// TFLite Micro behind the detector's judder_network callback.
#include "options.h"
#include "port.h"
#if JUDDER_TFLITE

#include <string.h>

#include <new>

#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"
#include "tensorflow/lite/schema/schema_generated.h"

namespace {

// The arena holds tensors and bookkeeping; the weights stay in flash. With 100 inputs, 16 layers of 64 take 3 KB.
// TFLite Micro aborts when its bookkeeping does not fit, so a deeper network is left to the core.
constexpr size_t layers_max = 16;
alignas(16) uint8_t arena[8192];
alignas(tflite::MicroInterpreter) uint8_t interpreter_memory[sizeof(tflite::MicroInterpreter)];

bool holds_floats(const TfLiteTensor *tensor, size_t count) {
  return tensor && tensor->type == kTfLiteFloat32 && tensor->bytes == count * sizeof(float);
}

// The old interpreter is built over, never destroyed: it owns only the arena, and its destructor would read a network
// that a push may have erased.
tflite::MicroInterpreter *load(const uint8_t *tflite, size_t size, size_t count) {
  static tflite::MicroMutableOpResolver<1> operators;
  static const bool registered = operators.AddFullyConnected() == kTfLiteOk;
  flatbuffers::Verifier verifier(tflite, size);
  if (!registered || !tflite::VerifyModelBuffer(verifier)) return nullptr;
  const tflite::Model *model = tflite::GetModel(tflite);
  if (model->version() != TFLITE_SCHEMA_VERSION || flatbuffers::VectorLength(model->subgraphs()) != 1) return nullptr;
  if (flatbuffers::VectorLength(model->subgraphs()->Get(0)->operators()) > layers_max) return nullptr;
  auto *interpreter = new (interpreter_memory) tflite::MicroInterpreter(model, operators, arena, sizeof arena);
  const bool ready = interpreter->AllocateTensors() == kTfLiteOk && holds_floats(interpreter->input(0), count) &&
                     holds_floats(interpreter->output(0), count);
  return ready ? interpreter : nullptr;
}

int run_network(void *, uint32_t model_id, const uint8_t *tflite, size_t size, const float *input, float *output,
                size_t count) {
  static tflite::MicroInterpreter *interpreter;
  static uint32_t loaded_id;
  static const uint8_t *loaded_from;  // the same model, pushed again, lands in the other slot
  if (model_id != loaded_id || tflite != loaded_from) {
    interpreter = load(tflite, size, count);
    loaded_id = model_id;
    loaded_from = tflite;
  }
  if (!interpreter) return -1;
  memcpy(interpreter->input(0)->data.f, input, count * sizeof(float));
  if (interpreter->Invoke() != kTfLiteOk) return -1;
  memcpy(output, interpreter->output(0)->data.f, count * sizeof(float));
  return 0;
}

}  // namespace

void attach_tflite(judder_port &port) { port.network = run_network; }

#else

void attach_tflite(judder_port &) {}

#endif
