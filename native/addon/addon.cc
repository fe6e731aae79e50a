#include <napi.h>

#include "addon/compiler.h"
#include "addon/errors.h"

namespace {

Napi::Object initialize(Napi::Env /*env*/, Napi::Object exports) {
  kernelpact::addon::exportErrors(exports);
  kernelpact::addon::exportCompiler(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(kernelpact, initialize)
