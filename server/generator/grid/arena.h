#ifndef TERRANE_SERVER_GENERATOR_GRID_ARENA_H_
#define TERRANE_SERVER_GENERATOR_GRID_ARENA_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

namespace terrane {

// A bump allocator for scratch memory. Allocations are uninitialized and
// aligned to kVectorBytes, and kernels may read up to kVectorBytes past the end
// of one.
class Arena {
 public:
  static constexpr size_t kVectorBytes = 64;

  // On destruction, releases everything allocated since its construction.
  class Scope {
   public:
    explicit Scope(Arena& arena)
        : arena_(arena), blocks_used_(arena.blocks_used_), free_(arena.free_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      arena_.blocks_used_ = blocks_used_;
      arena_.free_ = free_;
    }

   private:
    Arena& arena_;
    size_t blocks_used_;
    std::span<std::byte> free_;
  };

  template <typename T>
  T* Allocate(int64_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    const size_t bytes =
        ((count * sizeof(T)) + kVectorBytes - 1) & ~(kVectorBytes - 1);
    if (bytes > free_.size()) UseNextBlock(bytes);
    T* start = reinterpret_cast<T*>(free_.data());
    free_ = free_.subspan(bytes);
    return start;
  }

  template <typename T>
  std::span<T> Copy(std::span<const T> values) {
    T* start = Allocate<T>(values.size());
    std::uninitialized_copy(values.begin(), values.end(), start);
    return {start, values.size()};
  }

  // Frees blocks until at most `max_bytes` remain allocated. Blocks used since
  // the previous call are kept: freeing them would make a repeated workload
  // page-fault them in again each time.
  void Trim(size_t max_bytes);

 private:
  struct alignas(kVectorBytes) CacheLine {
    std::byte bytes[kVectorBytes];
  };
  struct Block {
    std::unique_ptr<CacheLine[]> lines;
    size_t bytes = 0;
  };

  void UseNextBlock(size_t bytes);

  std::vector<Block> blocks_;
  size_t blocks_used_ = 0;
  size_t peak_blocks_used_ = 0;  // Since the last Trim().
  size_t allocated_bytes_ = 0;
  std::span<std::byte> free_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_ARENA_H_
