#ifndef TERRANE_SERVER_SERVICE_WORLDS_PROTO_GEOMETRY_H_
#define TERRANE_SERVER_SERVICE_WORLDS_PROTO_GEOMETRY_H_

#include "server/generator/grid/rect.h"

// Conversions from the API's messages to the generator's geometry types.
namespace terrane {

// `message` has the fields x, y, width and height.
Rect ToRect(const auto& message) {
  return {message.x(), message.y(), message.width(), message.height()};
}

// `message` has the fields x and y.
Point ToPoint(const auto& message) { return {message.x(), message.y()}; }

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_PROTO_GEOMETRY_H_
