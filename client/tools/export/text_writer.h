#ifndef TERRANE_CLIENT_TOOLS_EXPORT_TEXT_WRITER_H_
#define TERRANE_CLIENT_TOOLS_EXPORT_TEXT_WRITER_H_

#include <ostream>

#include "client/cpp/region.h"
#include "terrane/v1/world.pb.h"

// The output formats of `terrane get`; see docs/cli.md.
namespace terrane::client {

// Writes each cell's topmost glyph, one line per row.
void WriteRegionGlyphs(const v1::World& world, const Region& region,
                       bool show_objects, std::ostream& out);

void WriteRegionJson(const v1::World& world, const Region& region,
                     std::ostream& out);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_EXPORT_TEXT_WRITER_H_
