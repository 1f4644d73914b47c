// The input is a sender's description, a receiver's and an event. Each description has its size in
// two bytes before it. An event is converted to the sender's layout, to that of a host with the
// other byte order, and to the receiver's.

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "schemas/ndr/check.h"
#include "schemas/ndr/description/codec.h"
#include "tests/support/conversions.h"

namespace penstock::ndr {
namespace {

/// With these, no conversion comes near a limit on size, which the oracle does not know.
constexpr std::size_t kLargestType = 1024;
constexpr std::size_t kLongestEvent = 4096;

void require(bool condition, const std::string& fault) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", fault.c_str());
  std::abort();
}

FormatPtr take_format(Bytes& input) {
  if (input.size() < 2) return nullptr;
  const std::size_t size =
      std::min<std::size_t>(load_big<std::uint16_t>(input.data()), input.size() - 2);
  const Bytes bytes = input.subspan(2, size);
  input = input.subspan(2 + size);
  if (Result<FormatPtr> format = Format::parse(bytes)) return *format;

  // Few changes leave a description canonical, so the rest get a second chance.
  const Result<FormatPtr> format = read_description(bytes).and_then(Format::make);
  if (!format) return nullptr;
  const Result<FormatPtr> again = Format::parse((*format)->bytes());
  require(again && (*again)->id() == (*format)->id(), "a format's own bytes do not give it back");
  return *format;
}

FormatPtr with_other_byte_order(const Format& format) {
  Description description = format.description();
  const bool is_big = description.byte_order == std::endian::big;
  description.byte_order = is_big ? std::endian::little : std::endian::big;
  return Format::make(std::move(description)).value_or(nullptr);
}

bool is_small(const Format& format) {
  return std::ranges::all_of(format.description().types,
                             [](const Type& type) { return type.size <= kLargestType; });
}

void convert(const FormatPtr& from, const FormatPtr& to, Bytes event) {
  if (!to) return;
  Result<Converter> converter = Converter::make({*from, ""}, {*to, ""}, Converter::Output::kEvent,
                                                Converter::Engine::kInterpreter);
  if (!converter) return;
  if (is_small(*to) && event.size() <= kLongestEvent) {
    const std::string fault = shapes::ConversionOracle{from, to}.fault_with(event);
    require(fault.empty(), fault);
  } else if (const std::optional<Bytes> result = converter->convert(event)) {
    require(check(*to, *result), "the result is not sound");
  }
}

}  // namespace
}  // namespace penstock::ndr

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace penstock::ndr;
  penstock::Bytes input = std::as_bytes(std::span{data, size});
  const FormatPtr sender = take_format(input);
  if (!sender) return 0;
  const FormatPtr receiver = take_format(input);
  for (const FormatPtr& to : {sender, with_other_byte_order(*sender), receiver}) {
    convert(sender, to, input);
  }
  return 0;
}
