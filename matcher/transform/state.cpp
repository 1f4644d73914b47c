#include "matcher/transform/state.h"

#include <algorithm>

namespace penstock::transform {
namespace {

constexpr std::size_t kTableBytesForKey = 32;

}  // namespace

State::State(const Program& program, std::size_t budget)
    : schema_{program.source.input},
      names_{*schema_},
      size_{program.first_state.size()},
      capacity_{size_ == 0 ? 0 : budget / (size_ + kTableBytesForKey)},
      slots_{capacity_},
      variables_{capacity_ * size_ + 1},
      statics_{program.first_statics},
      key_before_(size_),
      statics_before_(statics_.size()) {}

std::byte* State::open(const Program& program, const schemas::Event& event) {
  std::copy_n(statics_.data(), statics_.size(), statics_before_.begin());
  if (size_ == 0) return variables_.begin();
  const matcher::Digest name = names_.of(event);
  matcher::Slot slot = slots_.find(name);
  const bool is_new = slot == matcher::kNoSlot;
  if (is_new) slot = slots_.add(name);
  if (slot == matcher::kNoSlot) return nullptr;
  opened_ = {&variables_[(slot - 1) * size_], size_};
  newcomer_ = is_new ? std::optional{name} : std::nullopt;
  if (is_new) {
    std::copy_n(program.first_state.data(), program.first_state.size(), opened_.begin());
    key_count_.set(slots_.size());
  }
  std::copy_n(opened_.data(), opened_.size(), key_before_.begin());
  return opened_.data();
}

void State::roll_back() {
  std::copy_n(statics_before_.data(), statics_before_.size(), statics_.begin());
  std::copy_n(key_before_.data(), key_before_.size(), opened_.begin());
  if (!newcomer_) return;
  slots_.remove(*newcomer_);
  key_count_.set(slots_.size());
}

void State::forget(const Program& program) {
  slots_.clear();
  key_count_.set(0);
  std::copy_n(program.first_statics.data(), program.first_statics.size(), statics_.begin());
}

}  // namespace penstock::transform
