#include "common/format.h"

namespace terrane {

std::string VFormat(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

}  // namespace terrane
