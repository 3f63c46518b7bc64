#ifndef TERRANE_SERVER_BASE_CACHE_STATS_H_
#define TERRANE_SERVER_BASE_CACHE_STATS_H_

#include <cstddef>
#include <cstdint>

namespace terrane {

struct CacheStats {
  size_t bytes = 0;
  size_t max_bytes = 0;
  uint64_t hits = 0;
  uint64_t loads = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_CACHE_STATS_H_
