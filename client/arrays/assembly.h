#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/arrays/overlap.h"
#include "client/arrays/pipeline.h"

namespace penstock::client::arrays {

/// What a consumer wants of a run of steps.
struct Wish {
  Want want;
  std::size_t element_size = 0;
  std::unique_ptr<Pipeline> pipeline;  ///< null unless the recipe runs here

  [[nodiscard]] bool has_recipe() const { return pipeline || !want.recipe.is_empty(); }
};

/// What one producer has of one wish.
struct Share {
  std::string producer;
  Overlap overlap;
};

/// One step, as a consumer puts it together.
class Assembly {
 public:
  /// Its memory is that of the step before, if that is large enough.
  void begin(std::uint64_t step, std::shared_ptr<const Wish> wish);

  [[nodiscard]] std::uint64_t step() const { return step_; }
  [[nodiscard]] const std::shared_ptr<const Wish>& wish() const { return wish_; }

  Result<> take(const Chunk& chunk, Overlap::Cursor& cursor);
  /// That share is whole.
  void add(std::shared_ptr<const Share> share) { shares_.push_back(std::move(share)); }
  void add_fault(std::string text);
  /// The cause, should it not be covered.
  void blame(std::string text) { blamed_ = std::move(text); }

  [[nodiscard]] const std::vector<std::shared_ptr<const Share>>& shares() const { return shares_; }
  [[nodiscard]] const std::string& fault() const { return fault_; }
  [[nodiscard]] const std::string& blamed() const { return blamed_; }
  /// Refuses shares that have an element in common.
  [[nodiscard]] Result<> check_apart() const;
  /// If they are apart.
  [[nodiscard]] bool is_covered() const;
  [[nodiscard]] std::string describe_hole() const;

  /// Runs the recipe, if that is left to do.
  Result<> finish();
  [[nodiscard]] Bytes elements() const;
  /// With a recipe, a byte for each element: 0 if it was dropped.
  [[nodiscard]] std::optional<Bytes> presence() const {
    return wish_->has_recipe() ? std::optional<Bytes>{presence_} : std::nullopt;
  }

 private:
  void place(std::uint64_t offset, Bytes element);

  std::uint64_t step_ = 0;
  std::shared_ptr<const Wish> wish_;
  std::uint64_t size_ = 0;
  std::optional<ZeroedArray<std::byte>> room_;
  std::vector<std::byte> presence_;
  std::vector<std::shared_ptr<const Share>> shares_;
  std::string fault_;
  std::string blamed_;
};

}  // namespace penstock::client::arrays
