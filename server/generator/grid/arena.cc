#include "server/generator/grid/arena.h"

#include <algorithm>
#include <cstddef>
#include <memory>

namespace terrane {

void Arena::UseNextBlock(size_t bytes) {
  constexpr size_t kDefaultBlockBytes = size_t{1} << 20;
  if (blocks_used_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[blocks_used_++];
  peak_blocks_used_ = std::max(peak_blocks_used_, blocks_used_);
  if (block.bytes < bytes) {
    allocated_bytes_ -= block.bytes;
    block.bytes = std::max(bytes, kDefaultBlockBytes);
    allocated_bytes_ += block.bytes;
    // Allocate one extra cache line, for reads past the last allocation.
    block.lines = std::make_unique_for_overwrite<CacheLine[]>(
        (block.bytes / kVectorBytes) + 1);
  }
  free_ = {reinterpret_cast<std::byte*>(block.lines.get()), block.bytes};
}

void Arena::Trim(size_t max_bytes) {
  while (allocated_bytes_ > max_bytes && blocks_.size() > peak_blocks_used_) {
    allocated_bytes_ -= blocks_.back().bytes;
    blocks_.pop_back();
  }
  peak_blocks_used_ = blocks_used_;
}

}  // namespace terrane
