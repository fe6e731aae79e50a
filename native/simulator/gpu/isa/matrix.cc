// WMMA (RDNA3) and MFMA (CDNA): D = A * B + C, on matrices spread over a wave's registers.
//
// Both lay an input out alike. A lane holds a run of k for one row of A or one column of B. Lanes
// count through the rows first, then through independent blocks, then through the runs. WMMA's
// groups of 16 lanes count as blocks: each uses its own copy of the inputs for its share of D.
#include "simulator/gpu/isa/decode.h"
#include "simulator/gpu/isa/operands.h"
#include "simulator/gpu/isa/statement.h"
#include "simulator/gpu/settings.h"

namespace kernelpact::simulator {
namespace {

struct Format {
  const char* names;
  unsigned bits;
  // Unpacks element `item` of every lane from the registers that start at `registers`.
  void (*unpack)(const u32* registers, unsigned lanes, unsigned item, double* to);
  u64 (*encode)(double value);  // Null for a format that is never a result.
};

template <unsigned bits, typename Decode>
constexpr Format format(const char* names, Decode, u64 (*encode)(double) = nullptr) {
  const auto unpack = [](const u32* registers, unsigned lanes, unsigned item, double* to) {
    const u32* from = registers + size_t{item} * bits / 32 * lanes;
    const unsigned shift = item * bits % 32;
    forAllLanes(lanes, [=](size_t lane) {
      if constexpr (bits == 64) {
        to[lane] = Decode{}(from[lane] | u64{from[lanes + lane]} << 32);
      } else {
        to[lane] = Decode{}(static_cast<u32>(from[lane] >> shift & lowBits(bits)));
      }
    });
  };
  return {names, bits, unpack, encode};
}

constexpr Format formats[] = {
    format<64>(
        "f64", [](u64 a) { return fromBits<double>(a); }, [](double a) { return toBits(a); }),
    format<32>(
        "f32", [](u32 a) { return floatOf(a); },
        [](double a) -> u64 { return bitsOf(static_cast<float>(a)); }),
    format<32>("xf32", [](u32 a) { return floatOf(a & ~u32{0x1fff}); }),
    format<32>(
        "i32", [](u32 a) { return static_cast<i32>(a); },
        [](double a) -> u64 { return static_cast<u32>(static_cast<i64>(a)); }),
    format<16>(
        "f16", [](u32 a) -> float { return lowHalf(a); },
        [](double a) -> u64 { return half(a).bits; }),
    format<16>(
        "bf16 bf16_1k", [](u32 a) { return lowBfloat(a); },
        [](double a) -> u64 { return bfloatBits(static_cast<float>(a)); }),
    format<8>("fp8", [](u32 a) { return Fp8::decode(a); }),
    format<8>("bf8", [](u32 a) { return Bf8::decode(a); }),
    format<8>("i8", [](u32 a) { return static_cast<i32>(a << 24) >> 24; }),
    format<8>("u8", [](u32 a) { return static_cast<i32>(a); }),
    format<4>("i4", [](u32 a) { return static_cast<i32>(a << 28) >> 28; }),
    format<4>("u4", [](u32 a) { return static_cast<i32>(a); }),
};

constexpr unsigned maxItems = 16;
constexpr unsigned maxResultRegisters = 32;

// An opcode ends like f32_32x32x4_2b_f16, f32_32x32x8f16 or f32_16x16x32_fp8_bf8.
struct Name {
  std::string_view result;
  unsigned size = 0;  // The results are square.
  unsigned depth = 0;
  std::string_view inputs;

  explicit Name(std::string_view text) {
    result = text.substr(0, text.find('_'));
    text.remove_prefix(result.size());
    const auto takeNumber = [&text] {
      const size_t end = std::min(text.find_first_not_of("0123456789", 1), text.size());
      const auto value = static_cast<unsigned>(parseInteger(text.substr(1, end - 1)));
      text.remove_prefix(end);
      return value;
    };
    size = takeNumber();
    takeNumber();
    depth = takeNumber();
    for (const char* blocks : {"_2b_", "_4b_", "_16b_", "_"}) removePrefix(text, blocks);
    inputs = text;
  }
};

class MatrixMultiply final : public Instruction {
 public:
  MatrixMultiply(Statement& statement, std::string_view shape, bool isWmma) : isWmma_(isWmma) {
    const Name name(shape);
    size_ = name.size;
    depth_ = name.depth;
    result_ = findRow(formats, name.result);
    readInputFormats(statement, name.inputs);
    if (result_ == nullptr || inputs_[0] == nullptr || inputs_[1] == nullptr) {
      statement.rejectOpcode();
    }
    // This one instruction has a layout of its own.
    if (result_->bits == 64 && size_ == 4) statement.rejectOpcode();

    statement.requireOperands(4);
    destination_ = statement.vectorRegister(0);
    resultRegisters_ = statement.operand(0).count;
    for (unsigned i = 0; i < 2; ++i) inputRegisters_[i] = statement.vectorRegister(i + 1);
    run_ = statement.operand(1).count * 32 / inputs_[0]->bits;
    if (run_ > maxItems || resultRegisters_ > maxResultRegisters) statement.rejectOperands();
    if (statement.operand(3).kind == Operand::Kind::vector) {
      addend_ = statement.vectorRegister(3);
    } else {
      constantAddend_ =
          ScalarSource(statement, 3, {Type::Kind::real, static_cast<u8>(result_->bits)});
    }
    if (isWmma && result_->bits == 16) usesHighHalves_ = bitAt(statement.takeBits("op_sel"), 2);
    if (!isWmma) {
      broadcastMask_ = lowBits(statement.takeNumber("cbsz"));
      broadcastBlock_ = statement.takeNumber("abid") & broadcastMask_;
    }
  }

  void run(Wave& wave) const override {
    const unsigned lanes = wave.lanes;
    alignas(64) double a[maxItems][maxLanes];
    alignas(64) double b[maxItems][maxLanes];
    alignas(64) double sums[maxResultRegisters][maxLanes];
    for (unsigned item = 0; item < run_; ++item) {
      inputs_[0]->unpack(wave.v(inputRegisters_[0]), lanes, item, a[item]);
      inputs_[1]->unpack(wave.v(inputRegisters_[1]), lanes, item, b[item]);
    }
    const unsigned runs = depth_ / run_;
    const unsigned blocks = lanes / size_ / runs;
    const unsigned items = result_->bits == 64 ? resultRegisters_ / 2 : resultRegisters_;
    for (unsigned item = 0; item < items; ++item) {
      readAddend(wave, item, sums[item]);
      for (unsigned group = 0; group < lanes / size_; ++group) {
        const auto [block, row] = rowAt(item, group, lanes / size_, blocks);
        const unsigned blockOfA = (block & ~broadcastMask_) | broadcastBlock_;
        for (unsigned run = 0; run < runs; ++run) {
          accumulate(&sums[item][size_t{group} * size_],
                     &a[0][row + size_ * (blockOfA + blocks * run)],
                     &b[0][size_t{size_} * (block + blocks * run)]);
        }
      }
    }
    for (unsigned item = 0; item < items; ++item) writeResult(wave, item, sums[item]);
  }

 private:
  void readInputFormats(Statement& statement, std::string_view names) {
    if (removePrefix(names, "iu")) {
      const unsigned signs = statement.takeBits("neg_lo");
      for (unsigned i = 0; i < 2; ++i) {
        inputs_[i] = findRow(formats, std::string(bitAt(signs, i) ? "i" : "u").append(names));
      }
    } else if (names.starts_with("fp8_") || names.starts_with("bf8_")) {
      if (!settings().target->hasFnuzFloat8()) return;
      inputs_[0] = findRow(formats, names.substr(0, 3));
      inputs_[1] = findRow(formats, names.substr(4));
    } else {
      inputs_[0] = inputs_[1] = findRow(formats, names);
    }
  }

  // The block and row of D that one element holds in a group of `size_` lanes.
  std::pair<unsigned, unsigned> rowAt(unsigned item, unsigned group, unsigned groups,
                                      unsigned blocks) const {
    if (isWmma_) return {group, item * groups + group};
    // MFMA deals rows out to the groups four at a time (f64 singly), block after block.
    const unsigned height = result_->bits == 64 ? 1 : 4;
    const unsigned dealt = (item / height * groups + group) * height + item % height;
    return {dealt / size_ % blocks, dealt % size_};
  }

  // Adds one run of k to a row. Both inputs point into arrays of [item][lane].
  void accumulate(double* row, const double* a, const double* b) const {
    for (size_t first = 0; first < size_; first += 4) {
      double sums[4] = {row[first], row[first + 1], row[first + 2], row[first + 3]};
      for (size_t k = 0; k < run_; ++k) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; ++i) sums[i] += a[k * maxLanes] * b[k * maxLanes + first + i];
      }
      std::memcpy(row + first, sums, sizeof sums);
    }
  }

  // A 16-bit result has a register to itself, and uses one half of it.
  void readAddend(const Wave& wave, unsigned item, double* to) const {
    if (addend_) {
      const unsigned element = result_->bits == 16 ? 2 * item + unsigned{usesHighHalves_} : item;
      result_->unpack(wave.v(*addend_), wave.lanes, element, to);
      return;
    }
    const u64 bits = constantAddend_.read(wave);
    u32 splat[2 * maxLanes];
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
      splat[lane] = static_cast<u32>(bits);
      splat[wave.lanes + lane] = bits >> 32;
    }
    result_->unpack(splat, wave.lanes, 0, to);
  }

  void writeResult(Wave& wave, unsigned item, const double* values) const {
    u32* to = wave.v(destination_ + (result_->bits == 64 ? 2 * item : item));
    const unsigned shift = usesHighHalves_ ? 16 : 0;
    const u32 kept = result_->bits == 16 ? ~(u32{0xffff} << shift) : 0;
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
      const u64 bits = result_->encode(values[lane]);
      to[lane] = (to[lane] & kept) | static_cast<u32>(bits) << shift;
      if (result_->bits == 64) to[wave.lanes + lane] = bits >> 32;
    }
  }

  bool isWmma_;
  unsigned size_;
  unsigned depth_;
  unsigned run_;  // How many values of k a lane holds.
  const Format* result_;
  const Format* inputs_[2] = {};
  unsigned destination_;
  unsigned resultRegisters_;
  unsigned inputRegisters_[2];
  std::optional<unsigned> addend_;
  ScalarSource constantAddend_;
  bool usesHighHalves_ = false;
  unsigned broadcastMask_ = 0;  // Groups of blocks may share one block's A.
  unsigned broadcastBlock_ = 0;
};

}  // namespace

Decoded decodeMatrix(Statement& statement) {
  std::string_view shape = statement.opcode;
  const bool isWmma =
      settings().target->generation == Generation::rdna3 && removePrefix(shape, "v_wmma_");
  if (!isWmma && !removePrefix(shape, "v_mfma_")) return nullptr;
  return Decoded(new MatrixMultiply(statement, shape, isWmma));
}

}  // namespace kernelpact::simulator
