extends RefCounted
## Selects among the TileSet tiles that represent one world tile.

## The neighbor for each mask bit. Each corner lies between its two adjacent sides.
const NEIGHBORS: Array[TileSet.CellNeighbor] = [
	TileSet.CELL_NEIGHBOR_TOP_SIDE, TileSet.CELL_NEIGHBOR_TOP_RIGHT_CORNER,
	TileSet.CELL_NEIGHBOR_RIGHT_SIDE, TileSet.CELL_NEIGHBOR_BOTTOM_RIGHT_CORNER,
	TileSet.CELL_NEIGHBOR_BOTTOM_SIDE, TileSet.CELL_NEIGHBOR_BOTTOM_LEFT_CORNER,
	TileSet.CELL_NEIGHBOR_LEFT_SIDE, TileSet.CELL_NEIGHBOR_TOP_LEFT_CORNER,
]
const SIDE_BITS: int = 0b01010101
const NO_TERRAIN: int = -1

## Tiles connect to neighbors with the same terrain.
var terrain: int = NO_TERRAIN

var _cells: Array[Vector4i] = []  # (source id, atlas x, atlas y, alternative id)
var _masks: PackedInt32Array = []
var _weights: PackedFloat32Array = []
var _used_bits: int = 0
var _best_indices_by_mask: Dictionary = {}  # Memoizes _find_best_indices().


func add(cell: Vector4i, data: TileData) -> void:
	var mask: int = 0
	if data.terrain_set >= 0 and data.terrain >= 0:
		terrain = data.terrain_set << 16 | data.terrain
		for bit: int in NEIGHBORS.size():
			if data.is_valid_terrain_peering_bit(NEIGHBORS[bit]):
				_used_bits |= 1 << bit
				mask |= int(data.get_terrain_peering_bit(NEIGHBORS[bit]) == data.terrain) << bit
	_cells.append(cell)
	_masks.append(mask)
	_weights.append(data.probability)


## [param mask] has a bit for each connected neighbor. Ties are broken by a hash of [param tile],
## weighted by probability, so every client selects the same variant.
func select_cell(mask: int, tile: Vector2i) -> Vector4i:
	if not _best_indices_by_mask.has(mask):
		_best_indices_by_mask[mask] = _find_best_indices(mask)
	var best_indices: PackedInt32Array = _best_indices_by_mask[mask]
	var variant: int = 0 if best_indices.size() == 1 else hash(tile) % best_indices.size()
	return _cells[best_indices[variant]]


func _find_best_indices(mask: int) -> PackedInt32Array:
	# A corner counts only if both adjacent sides are connected.
	var sides: int = mask & SIDE_BITS
	var target_mask: int = mask & (SIDE_BITS | (sides << 1 & (sides >> 1 | sides << 7)))
	var min_cost: int = 1 << 30
	var best_indices: PackedInt32Array = []
	for index: int in _cells.size():
		var cost: int = _compute_mismatch_cost((target_mask ^ _masks[index]) & _used_bits)
		if cost < min_cost:
			min_cost = cost
			best_indices.clear()
		if cost == min_cost:
			best_indices.append(index)
	return best_indices if best_indices.size() == 1 else _repeat_by_weight(best_indices)


## One mismatched side costs more than four mismatched corners.
func _compute_mismatch_cost(mismatched_bits: int) -> int:
	var sides: int = String.num_int64(mismatched_bits & SIDE_BITS, 2).count("1")
	return 5 * sides + String.num_int64(mismatched_bits & ~SIDE_BITS, 2).count("1")


func _repeat_by_weight(indices: PackedInt32Array) -> PackedInt32Array:
	var total_weight: float = 0.0
	for index: int in indices:
		total_weight += _weights[index]
	if total_weight <= 0.0:
		return indices
	var repeated: PackedInt32Array = []
	for index: int in indices:
		var copies: PackedInt32Array = []
		copies.resize(ceili(1000 * _weights[index] / total_weight))
		copies.fill(index)
		repeated.append_array(copies)
	return repeated
