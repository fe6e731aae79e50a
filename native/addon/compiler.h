#pragma once

#include <napi.h>

namespace kernelpact::addon {

void exportCompiler(Napi::Object exports);

}  // namespace kernelpact::addon
