#ifndef TERRANE_SERVER_SERVICE_RANDOM_BITS_H_
#define TERRANE_SERVER_SERVICE_RANDOM_BITS_H_

#include <cstdint>
#include <random>

namespace terrane {

// Returns 64 bits from the operating system's entropy source.
inline uint64_t GenerateRandomBits() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_RANDOM_BITS_H_
