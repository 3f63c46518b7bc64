extends RefCounted
## Copies square blocks of a world layer into a TileMapLayer. A block takes two steps, possibly in
## different frames: selecting its cells, and applying them.

const AutotileSelector = preload("autotile_selector.gd")
const DurationEstimate = preload("duration_estimate.gd")
const TileSetIndex = preload("tile_set_index.gd")
const WatchState = preload("watch_state.gd")

## A block's side in cells. Matches TileMapLayer's quadrants, which it redraws as a unit.
const BLOCK_SIDE: int = 16
## The side of a block plus a one-cell border.
const PADDED_SIDE: int = BLOCK_SIDE + 2
## The index offset in a padded block for each of AutotileSelector.NEIGHBORS.
const NEIGHBOR_OFFSETS: PackedInt32Array = [
	-PADDED_SIDE, 1 - PADDED_SIDE, 1, PADDED_SIDE + 1,
	PADDED_SIDE, PADDED_SIDE - 1, -1, -PADDED_SIDE - 1,
]
const ALL_CONNECTED: int = 255
## The id of a tile whose chunk is not loaded.
const UNLOADED: int = -1
## The terrain of an unloaded tile, which connects to every terrain.
const ANY_TERRAIN: int = -2
## The empty cell. A cell is (source id, atlas x, atlas y, alternative id).
const NO_CELL: Vector4i = Vector4i(-1, -1, -1, -1)

var target: TileMapLayer
var layer: TerraneLayer
var has_autotiles: bool = false
## The names of tiles that have a color in the recipe, but no tile in the TileSet.
var unmapped_names: PackedStringArray = []
var select_duration: DurationEstimate = DurationEstimate.new()
var apply_duration: DurationEstimate = DurationEstimate.new()
var erase_duration: DurationEstimate = DurationEstimate.new()

var _selectors: Dictionary = {}  # By id.
var _terrains: Dictionary = {UNLOADED: ANY_TERRAIN}  # By id.
var _nonempty_blocks: Dictionary = {}  # The blocks that may contain a cell.
var _selected_block: Vector2i
var _selected_cells: Array[Vector4i] = []


func _init(p_target: TileMapLayer, p_layer: TerraneLayer, tile_set_index: TileSetIndex) -> void:
	target = p_target
	layer = p_layer
	_selected_cells.resize(BLOCK_SIDE * BLOCK_SIDE)
	for tile: TerraneTile in layer.tiles.values():
		var selector: AutotileSelector = tile_set_index.find(layer, tile)
		if selector != null:
			_selectors[tile.id] = selector
			_terrains[tile.id] = selector.terrain
			has_autotiles = has_autotiles or selector.terrain != AutotileSelector.NO_TERRAIN
		elif tile.color.a > 0:
			unmapped_names.append(tile.name)


## Selects the cells of [param block], whose top left tile is [param first]. Returns false if the
## block was and remains empty, so that there is nothing to apply.
func select_cells(block: Vector2i, first: Vector2i, watch_state: WatchState) -> bool:
	_selected_block = block
	_selected_cells.fill(NO_CELL)
	var chunk: TerraneChunk = watch_state.chunks.get(watch_state.world.chunk_of(first))
	if chunk == null:
		return _nonempty_blocks.has(block)
	var start_usec: int = Time.get_ticks_usec()
	var ids: PackedInt32Array = _read_padded_block(first, chunk, watch_state)
	var masks: PackedByteArray = _compute_masks(ids)
	var id: int = UNLOADED
	var selector: AutotileSelector = null
	for y: int in BLOCK_SIDE:
		for x: int in BLOCK_SIDE:
			var index: int = (y + 1) * PADDED_SIDE + x + 1
			if ids[index] != id:
				id = ids[index]
				selector = _selectors.get(id)
				if selector != null:
					_nonempty_blocks[block] = true
			if selector != null:
				_selected_cells[y * BLOCK_SIDE + x] = selector.select_cell(
					masks[index], first + Vector2i(x, y)
				)
	if not _nonempty_blocks.has(block):
		return false
	select_duration.record(start_usec)
	return true


func apply_selected_cells() -> void:
	var start_usec: int = Time.get_ticks_usec()
	var corner: Vector2i = _selected_block * BLOCK_SIDE
	for y: int in BLOCK_SIDE:
		for x: int in BLOCK_SIDE:
			var cell: Vector4i = _selected_cells[y * BLOCK_SIDE + x]
			target.set_cell(corner + Vector2i(x, y), cell.x, Vector2i(cell.y, cell.z), cell.w)
	# Update now: at the end of the frame, the cost would not count against the budget.
	target.update_internals()
	apply_duration.record(start_usec)


func erase(block: Vector2i) -> void:
	if not _nonempty_blocks.erase(block):
		return
	var start_usec: int = Time.get_ticks_usec()
	for y: int in BLOCK_SIDE:
		for x: int in BLOCK_SIDE:
			target.erase_cell(block * BLOCK_SIDE + Vector2i(x, y))
	target.update_internals()
	erase_duration.record(start_usec)


## Returns the ids of a padded block. Border columns in other chunks are read only for autotiling.
func _read_padded_block(
	first: Vector2i, chunk: TerraneChunk, watch_state: WatchState
) -> PackedInt32Array:
	var ids: PackedInt32Array = []
	# A border column in the same chunk is read as part of the row.
	var left: int = int(first.x > chunk.corner.x)
	var right: int = int(first.x - chunk.corner.x + BLOCK_SIDE < chunk.size.x)
	var unloaded_row: PackedInt32Array = []
	unloaded_row.resize(left + BLOCK_SIDE + right)
	unloaded_row.fill(UNLOADED)
	for y: int in range(-1, BLOCK_SIDE + 1):
		var start: Vector2i = first + Vector2i(0, y)
		var row_chunk: TerraneChunk = chunk
		if y < 0 or start.y - chunk.corner.y >= chunk.size.y or y == BLOCK_SIDE:
			row_chunk = watch_state.chunks.get(watch_state.world.chunk_of(start))
		if left == 0:
			var neighbor: Vector2i = start + Vector2i.LEFT
			ids.append(watch_state.get_id(layer, neighbor) if has_autotiles else UNLOADED)
		var from: Vector2i = start - Vector2i(left, 0)
		ids.append_array(
			row_chunk.get_row(layer, from, unloaded_row.size()) if row_chunk else unloaded_row
		)
		if right == 0:
			var neighbor: Vector2i = start + Vector2i(BLOCK_SIDE, 0)
			ids.append(watch_state.get_id(layer, neighbor) if has_autotiles else UNLOADED)
	return ids


## Returns, per cell of a padded block, a bit for each connected neighbor.
func _compute_masks(ids: PackedInt32Array) -> PackedByteArray:
	var masks: PackedByteArray = []
	masks.resize(ids.size())
	masks.fill(0)
	if not has_autotiles:
		return masks
	var terrains: PackedInt32Array = []
	for id: int in ids:
		var terrain: int = _terrains.get(id, AutotileSelector.NO_TERRAIN)
		terrains.append(terrain)
	for row: int in range(PADDED_SIDE, PADDED_SIDE * (BLOCK_SIDE + 1), PADDED_SIDE):
		for index: int in range(row + 1, row + 1 + BLOCK_SIDE):
			var own_terrain: int = terrains[index]
			if own_terrain < 0:
				continue
			# If the previous cell is fully connected, only the next column needs checking.
			if (
				masks[index - 1] == ALL_CONNECTED
				and terrains[index + 1 - PADDED_SIDE] == own_terrain
				and terrains[index + 1] == own_terrain
				and terrains[index + 1 + PADDED_SIDE] == own_terrain
			):
				masks[index] = ALL_CONNECTED
			else:
				masks[index] = _compute_mask(terrains, index)
	return masks


func _compute_mask(terrains: PackedInt32Array, index: int) -> int:
	var own_terrain: int = terrains[index]
	var mask: int = 0
	var bit: int = 1
	for offset: int in NEIGHBOR_OFFSETS:
		var other: int = terrains[index + offset]
		if other == own_terrain or other == ANY_TERRAIN:
			mask |= bit
		bit <<= 1
	return mask
