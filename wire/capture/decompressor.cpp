#include "wire/capture/decompressor.h"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <new>

namespace penstock::wire::capture {
namespace {

using namespace std::string_view_literals;

constexpr int kMaxWindowBits = 31;  // 2 GiB, the most that `zstd --long` asks for

/// zlib and liblzma describe their buffers with the same four fields.
template <typename Stream, typename Call>
auto run_over(Stream& stream, Bytes& in, MutableBytes& out, Call call) {
  stream.next_in = reinterpret_cast<const std::uint8_t*>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream.avail_out = out.size();
  const auto status = call();
  in = in.last(stream.avail_in);
  out = out.last(stream.avail_out);
  return status;
}

class Gzip final : public Decompressor {
 public:
  Gzip() {
    constexpr int kExpectGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kExpectGzipHeader) != Z_OK) throw std::bad_alloc{};
  }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  Result<bool> step(Bytes& in, MutableBytes& out) override {
    if (between_members()) inflateReset(&stream_);
    const int status = run_over(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (status == Z_OK || status == Z_BUF_ERROR) return false;
    if (status == Z_STREAM_END) return true;
    return fail("gzip: {}", stream_.msg != nullptr ? stream_.msg : zError(status));
  }

  z_stream stream_{};
};

class Xz final : public Decompressor {
 public:
  ~Xz() override { lzma_end(&stream_); }

 private:
  Result<bool> step(Bytes& in, MutableBytes& out) override {
    if (between_members() &&
        lzma_stream_decoder(&stream_, std::uint64_t{1} << kMaxWindowBits, 0) != LZMA_OK) {
      throw std::bad_alloc{};
    }
    switch (run_over(stream_, in, out, [&] { return lzma_code(&stream_, LZMA_RUN); })) {
      case LZMA_OK:
      case LZMA_BUF_ERROR: return false;
      case LZMA_STREAM_END: return true;
      case LZMA_MEM_ERROR:
      case LZMA_MEMLIMIT_ERROR: return fail("xz: the dictionary needs too much memory");
      default: return fail("xz: the data is corrupt");
    }
  }

  lzma_stream stream_{};
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (!context_) throw std::bad_alloc{};
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxWindowBits);
  }

 private:
  Result<bool> step(Bytes& in, MutableBytes& out) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    if (ZSTD_isError(status) != 0) return fail("zstd: {}", ZSTD_getErrorName(status));
    return status == 0;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

bool is_zstd(Bytes magic) {
  if (magic.size() < sizeof(std::uint32_t)) return false;
  const auto word = load<std::uint32_t>(magic.data(), std::endian::little);
  // Parallel compressors begin with a skippable frame.
  return word == ZSTD_MAGICNUMBER ||
         (word & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

}  // namespace

std::unique_ptr<Decompressor> Decompressor::detect(Bytes magic) {
  if (text_of(magic).starts_with("\x1F\x8B"sv)) return std::make_unique<Gzip>();
  if (text_of(magic).starts_with("\3757zXZ\0"sv)) return std::make_unique<Xz>();
  if (is_zstd(magic)) return std::make_unique<Zstd>();
  return nullptr;
}

Result<> Decompressor::unpack(Bytes& in, MutableBytes& out) {
  if (between_members_) {
    // Block devices and xz itself pad with zeros, and no member starts with one.
    while (!in.empty() && in.front() == std::byte{0}) in = in.subspan(1);
    if (in.empty()) return {};
  }
  TRY_ASSIGN(between_members_, step(in, out));
  return {};
}

}  // namespace penstock::wire::capture
