// An addon with one function, which says how many bytes malloc has handed out and not got back.
#include <malloc.h>
#include <node_api.h>

namespace {

napi_value bytesInUse(napi_env env, napi_callback_info /*info*/) {
  const struct mallinfo2 heap = mallinfo2();
  napi_value bytes = nullptr;
  napi_create_double(env, static_cast<double>(heap.uordblks + heap.hblkhd), &bytes);
  return bytes;
}

}  // namespace

NAPI_MODULE_INIT() {
  napi_value function = nullptr;
  napi_create_function(env, "bytesInUse", NAPI_AUTO_LENGTH, bytesInUse, nullptr, &function);
  napi_set_named_property(env, exports, "bytesInUse", function);
  return exports;
}
