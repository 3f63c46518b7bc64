#ifndef TERRANE_SERVER_GENERATOR_GRID_FIELD_H_
#define TERRANE_SERVER_GENERATOR_GRID_FIELD_H_

#include <cstdint>

#include "common/check.h"
#include "server/generator/grid/arena.h"
#include "server/generator/grid/rect.h"
#include "server/generator/grid/work_meter.h"

namespace terrane {

inline constexpr int kFractionBits = 16;
inline constexpr int32_t kOne = 1 << kFractionBits;

// Inclusive bounds on a field's values. They are 64-bit so that a range that
// overflows a field can be represented and rejected.
struct Range {
  int64_t low = 0;
  int64_t high = 0;

  bool is_constant() const { return low == high; }
};

// The axes along which a field is known to be constant.
struct Uniformity {
  bool equal_rows = false;
  bool equal_columns = false;

  bool any() const { return equal_rows || equal_columns; }
  bool IsUniformAlong(Axis axis) const {
    return axis == Axis::kX ? equal_columns : equal_rows;
  }
  friend Uniformity operator&(Uniformity a, Uniformity b) {
    return {a.equal_rows && b.equal_rows, a.equal_columns && b.equal_columns};
  }
};

// A non-owning view of one 16.16 fixed-point value per tile of `rect`. If all
// rows are equal, one row is stored. If all columns are equal, kLanes columns
// are stored.
struct Field {
  static constexpr int64_t kLanes = Arena::kVectorBytes / sizeof(int32_t);

  int32_t* values = nullptr;
  int32_t stride = 0;        // 0 for equal rows.
  int32_t column_mask = -1;  // 0 for equal columns.
  Rect rect;
  Range range;  // Bounds every value; need not be tight.

  // Returns an uninitialized field whose rows are padded to a multiple of
  // kLanes. Charges for one pass that fills it.
  static Field Allocate(Arena& arena, const Rect& rect,
                        Uniformity uniformity = {}) {
    const auto padded_width = static_cast<int32_t>(
        uniformity.equal_columns ? kLanes
                                 : (rect.width + kLanes - 1) & -kLanes);
    const int64_t value_count =
        padded_width * (uniformity.equal_rows ? 1 : rect.height);
    WorkMeter::Charge(value_count / 4);
    return {arena.Allocate<int32_t>(value_count),
            uniformity.equal_rows ? 0 : padded_width,
            uniformity.equal_columns ? 0 : -1, rect};
  }

  Uniformity uniformity() const { return {stride == 0, column_mask == 0}; }
  int64_t stored_rows() const { return stride == 0 ? 1 : rect.height; }
  int64_t stored_columns() const {
    return column_mask == 0 ? kLanes : rect.width;
  }
  // `row` and `column` are relative to the top-left corner of `rect`.
  int32_t* GetRow(int64_t row, int64_t column = 0) const {
    return values + (row * stride) + (column & column_mask);
  }
  int32_t At(Point tile) const {
    return *GetRow(tile.y - rect.y, tile.x - rect.x);
  }

  Field Crop(const Rect& part) const {
    TERRANE_CHECK(rect.Contains(part), "a stage read outside its margin");
    return {GetRow(part.y - rect.y, part.x - rect.x), stride, column_mask, part,
            range};
  }
  Field Translate(int64_t dx, int64_t dy) const {
    return {values, stride, column_mask, rect.Translate(dx, dy), range};
  }
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_FIELD_H_
