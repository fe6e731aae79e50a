#include "addon/arguments.h"
#include "addon/errors.h"
#include "addon/surface.h"

namespace kernelpact::addon {
namespace {

LedgerSeat& seatIn(const Arguments& args) { return args.object<Context>(0)->seat(); }

Napi::Value joinLedger(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  args.object<Context>(0)->join(std::make_unique<LedgerSeat>(
      args.text(1), args.count(2), args.state.notifier(Environment::kLedgers)));
  return args.exact(seatIn(args).totals().budget);
}

Napi::Value takeBytes(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  return Napi::Boolean::New(args.env, seatIn(args).tryTake(args.text(1), args.count(2)));
}

Napi::Value giveBytes(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  seatIn(args).give(args.text(1), args.count(2));
  return {};
}

Napi::Value requestBytes(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  return args.exact(seatIn(args).request(args.text(1), args.count(2)));
}

Napi::Value cancelRequest(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  return Napi::Boolean::New(args.env, seatIn(args).cancel(args.count(1)));
}

Napi::Value ledgerNews(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const LedgerSeat::News news = seatIn(args).takeNews();
  Napi::Array granted = Napi::Array::New(args.env);
  for (uint32_t index = 0; const uint64_t request : news.granted) {
    granted[index++] = args.exact(request);
  }
  Napi::Object result = Napi::Object::New(args.env);
  result["granted"] = granted;
  result["shortfall"] = args.exact(news.shortfall);
  result["wasRefused"] = news.wasRefused;
  return result;
}

Napi::Value ledgerTotals(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const LedgerSeat::Totals totals = seatIn(args).totals();
  Napi::Array holders = Napi::Array::New(args.env);
  for (uint32_t index = 0; const auto& [label, bytes] : totals.holders) {
    Napi::Object holder = Napi::Object::New(args.env);
    holder["label"] = label;
    holder["bytes"] = args.exact(bytes);
    holders[index++] = holder;
  }
  Napi::Object result = Napi::Object::New(args.env);
  result["budget"] = args.exact(totals.budget);
  result["reserved"] = args.exact(totals.reserved);
  result["peak"] = args.exact(totals.peak);
  result["waiting"] = args.exact(totals.waiting);
  result["holders"] = holders;
  return result;
}

}  // namespace

void exportLedger(Napi::Object exports) {
  exportFunction<joinLedger>(exports, "joinLedger");
  exportFunction<takeBytes>(exports, "takeBytes");
  exportFunction<giveBytes>(exports, "giveBytes");
  exportFunction<requestBytes>(exports, "requestBytes");
  exportFunction<cancelRequest>(exports, "cancelRequest");
  exportFunction<ledgerNews>(exports, "ledgerNews");
  exportFunction<ledgerTotals>(exports, "ledgerTotals");
}

}  // namespace kernelpact::addon
