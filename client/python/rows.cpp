#include "client/python/rows.h"

#include "schemas/ndr/value.h"

namespace penstock::python {

Result<> RowWriter::write(Bytes event, MutableBytes row) const {
  std::memcpy(row.data(), event.data(), row_size_);
  const ndr::Value root{*format_, event};
  for (const auto& [index, offset, size] : texts_) {
    const ndr::Member& member = format_->root().members[index];
    const std::string_view text = root.has(member) ? root.member(member).text() : "";
    if (text.size() > size) {
      return fail("field '{}': it has {} bytes, and the dtype holds {}", member.name, text.size(),
                  size);
    }
    std::memset(&row[offset], 0, size);
    text.copy(reinterpret_cast<char*>(&row[offset]), size);
  }
  return {};
}

}  // namespace penstock::python
