extends RefCounted
## Schedules which blocks of the TileMapLayers to paint or erase next. Only blocks near the player
## are kept, because the cost of a TileMapLayer update grows with its cell count.

const LayerPainter = preload("layer_painter.gd")
const ProtoJson = preload("proto_json.gd")
const TimeBudget = preload("time_budget.gd")
const WatchState = preload("watch_state.gd")

const BLOCK_SIZE: Vector2i = Vector2i(LayerPainter.BLOCK_SIDE, LayerPainter.BLOCK_SIDE)

var painters: Array[LayerPainter] = []
## The world tile displayed at cell 0,0.
var origin: Vector2i:
	set(value):
		origin = value
		_mark_blocks_dirty(_active_blocks.keys(), _get_all_layers_mask())

var _watch_state: WatchState
var _center: Vector2i
var _visible_blocks: Rect2i  # In block coordinates, like the keys below.
var _active_blocks: Dictionary = {}
var _dirty_layers: Dictionary = {}  # Per block, a bit for each painter that must update it.
var _queue: Array[Vector3i] = []  # (-distance, x, y) of each dirty block; the last is next.
var _is_queue_sorted: bool = true
var _pending_painter: LayerPainter  # Has selected cells that it has not yet applied.


func _init(watch_state: WatchState) -> void:
	_watch_state = watch_state
	watch_state.chunk_loaded.connect(_on_chunk_changed)
	watch_state.chunk_unloaded.connect(_on_chunk_changed)
	watch_state.tile_changed.connect(_on_tile_changed)


## Displays [param distance] cells on each side of [param cell].
func follow(cell: Vector2i, distance: Vector2i) -> void:
	var visible_blocks: Rect2i = _get_covering_blocks(cell - distance, cell + distance)
	_center = ProtoJson.floor_divide(cell, BLOCK_SIZE)
	if visible_blocks == _visible_blocks:
		return
	_visible_blocks = visible_blocks
	for y: int in range(visible_blocks.position.y, visible_blocks.end.y):
		for x: int in range(visible_blocks.position.x, visible_blocks.end.x):
			if not _active_blocks.has(Vector2i(x, y)):
				_active_blocks[Vector2i(x, y)] = true
				_dirty_layers[Vector2i(x, y)] = _get_all_layers_mask()
	# Hysteresis: moving back and forth across a block border causes no redraw.
	var retained: Rect2i = visible_blocks.grow(1)
	for block: Vector2i in _active_blocks.keys():
		if not retained.has_point(block):
			_active_blocks.erase(block)
			_dirty_layers[block] = _get_all_layers_mask()
	_is_queue_sorted = false


func is_complete() -> bool:
	return _dirty_layers.is_empty() and _pending_painter == null


## Returns an upper estimate of the duration of the first step of [method draw].
func estimate_next_step_usec() -> float:
	var usec: float = _pending_painter.apply_duration.usec if _pending_painter else 0.0
	for painter: LayerPainter in painters:
		usec = maxf(usec, maxf(painter.select_duration.usec, painter.erase_duration.usec))
	return usec


func draw(budget: TimeBudget) -> void:
	if not _is_queue_sorted:
		_sort_queue()
	if not _apply_pending_cells(budget):
		return
	while not _queue.is_empty():
		var block: Vector2i = Vector2i(_queue[-1].y, _queue[-1].z)
		for index: int in painters.size():
			var painter: LayerPainter = painters[index]
			if _dirty_layers[block] & 1 << index == 0 or not is_instance_valid(painter.target):
				continue
			var is_active: bool = _active_blocks.has(block)
			var usec: float = (painter.select_duration if is_active else painter.erase_duration).usec
			if not budget.can_start(usec):
				return
			_dirty_layers[block] ^= 1 << index
			if not is_active:
				painter.erase(block)
			elif painter.select_cells(block, origin + block * BLOCK_SIZE, _watch_state):
				_pending_painter = painter
				if not _apply_pending_cells(budget):
					return
		_dirty_layers.erase(block)
		_queue.pop_back()


## Returns false if [param budget] defers the cells to a later frame.
func _apply_pending_cells(budget: TimeBudget) -> bool:
	if _pending_painter != null and is_instance_valid(_pending_painter.target):
		if not budget.can_start(_pending_painter.apply_duration.usec):
			return false
		_pending_painter.apply_selected_cells()
	_pending_painter = null
	return true


## Sorts nearest first. Blocks to erase get a fixed small distance; otherwise a player who keeps
## moving would accumulate cells without bound.
func _sort_queue() -> void:
	_is_queue_sorted = true
	_queue.clear()
	for block: Vector2i in _dirty_layers:
		var distance: int = (block - _center).length_squared() if _active_blocks.has(block) else 3
		_queue.append(Vector3i(-distance, block.x, block.y))
	_queue.sort()


func _on_chunk_changed(chunk: TerraneChunk) -> void:
	var first: Vector2i = chunk.corner - origin
	var last: Vector2i = first + chunk.size - Vector2i.ONE
	_mark_cells_dirty(first, last, _get_all_layers_mask())
	var autotiled_layers: int = 0
	for index: int in painters.size():
		autotiled_layers |= int(painters[index].has_autotiles) << index
	_mark_cells_dirty(first - Vector2i.ONE, last + Vector2i.ONE, autotiled_layers)


func _on_tile_changed(layer: TerraneLayer, tile: Vector2i) -> void:
	for index: int in painters.size():
		if painters[index].layer.name == layer.name:
			var margin: Vector2i = Vector2i.ONE * int(painters[index].has_autotiles)
			_mark_cells_dirty(tile - origin - margin, tile - origin + margin, 1 << index)


func _mark_cells_dirty(first: Vector2i, last: Vector2i, layer_mask: int) -> void:
	var blocks: Rect2i = _get_covering_blocks(first, last).intersection(_visible_blocks.grow(1))
	for y: int in range(blocks.position.y, blocks.end.y):
		for x: int in range(blocks.position.x, blocks.end.x):
			_mark_blocks_dirty([Vector2i(x, y)], layer_mask)


func _mark_blocks_dirty(blocks: Array, layer_mask: int) -> void:
	for block: Vector2i in blocks:
		if _active_blocks.has(block):
			_is_queue_sorted = _is_queue_sorted and _dirty_layers.has(block)
			_dirty_layers[block] = _dirty_layers.get(block, 0) | layer_mask


func _get_covering_blocks(first: Vector2i, last: Vector2i) -> Rect2i:
	var corner: Vector2i = ProtoJson.floor_divide(first, BLOCK_SIZE)
	return Rect2i(
		corner, (ProtoJson.floor_divide(last, BLOCK_SIZE) - corner + Vector2i.ONE).max(Vector2i.ZERO)
	)


func _get_all_layers_mask() -> int:
	return (1 << painters.size()) - 1
