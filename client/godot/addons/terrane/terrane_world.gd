class_name TerraneWorld
extends Node2D
## Streams a Terrane world around a node, and draws it.
##
## Each [TileMapLayer] child displays the world layer of the same name. Without such children the
## node creates its own, and a layer without a [TileSet] uses the recipe's colors. Every [Vector2i]
## named "tile" is in world coordinates.

## [member description] was received for the first time, or the world's recipe was updated.
signal described
## The server responded, initially or after a reconnection.
signal connected
## A connection was lost or could not be opened. The node retries, and the chunks stay loaded.
signal disconnected(cause: TerraneError)
## A permanent error, such as an expired token, stopped the node.
signal failed(cause: TerraneError)
## A chunk was loaded or replaced. It may not be drawn yet.
signal chunk_loaded(chunk: TerraneChunk)
signal chunk_unloaded(chunk: TerraneChunk)
## An edit by any client, including this one, set a tile.
signal tile_changed(layer: String, tile: Vector2i)
## Once for each object, however many chunks it overlaps.
signal object_added(object: TerraneObject)
signal object_changed(object: TerraneObject)
## It has been removed, or its last chunk has been unloaded.
signal object_removed(object: TerraneObject)
## Everything around the player is loaded and drawn.
signal view_completed
## [member origin] has moved. Add [param offset] to the global position of every node in the world
## except [member follow], which has already been moved.
signal origin_shifted(offset: Vector2)

const LayerPainter = preload("internal/layer_painter.gd")
const ProtoJson = preload("internal/proto_json.gd")
const RedrawScheduler = preload("internal/redraw_scheduler.gd")
const TileSetIndex = preload("internal/tile_set_index.gd")
const TimeBudget = preload("internal/time_budget.gd")
const WorldConnection = preload("internal/world_connection.gd")

## The player's maximum distance from [member origin], in cells. TileMapLayer supports 16-bit
## coordinates, and large positions lose floating-point precision.
const MAX_ORIGIN_DISTANCE: int = 16384
## The scheduled fraction of [member frame_budget]. The rest is headroom for a step that overruns.
const SCHEDULED_BUDGET_FRACTION: float = 0.7
## The fraction of the scheduled time for receiving, while there are cells to draw.
const RECEIVE_BUDGET_FRACTION: float = 0.3

## The URL of the server's HTTP port.
@export var server: String = "http://127.0.0.1:8080"
## The player or the camera. If null, the view stays at its last position.
@export var follow: Node2D
## Moves [member follow] to the world's spawn, once that is known.
@export var start_at_spawn: bool = true
## Calls [method start] when the node is ready.
@export var autostart: bool = true

@export_group("World")
@export var recipe: String = "overworld"
## A number, or any text.
@export var world_seed: String = "1"
## Values for the recipe's settings, by name.
@export var settings: Dictionary = {}
## A seed code. Overrides [member recipe], [member world_seed] and [member settings].
@export var code: String = ""
## The name of a saved world. Overrides the four properties above, and requires [member token].
@export var saved_world: String = ""
## Set it from a script: a value entered in the Inspector ships with the game.
@export var token: String = ""

@export_group("Drawing")
## The number of chunks to load on each side of the player's chunk.
@export_range(0, 32) var view_radius: int = 2
## The cells to draw on each side of the player: a little over half the screen.
@export var draw_distance: Vector2i = Vector2i(72, 44)
## The time to spend in a frame on receiving and drawing.
@export_range(0.1, 16.0, 0.1, "suffix:ms") var frame_budget: float = 2.0
## The TileSet's custom data layer that holds the world's names for its tiles.
@export var name_field: String = "terrane"

## Null until [signal described].
var description: TerraneDescription:
	get:
		return _connection.watch_state.world if _connection else null
## The world tile displayed at cell 0,0 of the layers.
var origin: Vector2i:
	get:
		return _redraw_scheduler.origin if _redraw_scheduler else Vector2i.ZERO

var _connection: WorldConnection
var _redraw_scheduler: RedrawScheduler
var _reference_layer: TileMapLayer  # Any layer; used to convert positions.
var _tile_set_indexes: Dictionary = {}  # By TileSet.
var _owns_layers: bool = false
var _focus_tile: Vector2i
var _teleported: bool = false
var _was_complete: bool = false
var _has_warned: bool = false  # During the current outage.


func _ready() -> void:
	if autostart:
		start()


func _process(_delta: float) -> void:
	var connection: WorldConnection = _connection
	if connection == null:
		return
	var usec: float = 1000 * frame_budget * SCHEDULED_BUDGET_FRACTION
	var deadline_usec: float = Time.get_ticks_usec() + usec
	if _redraw_scheduler != null:
		_update_view()
	var must_draw: bool = _redraw_scheduler != null and not _redraw_scheduler.is_complete()
	var receive_usec: float = deadline_usec - Time.get_ticks_usec()
	if must_draw:
		receive_usec = minf(
			RECEIVE_BUDGET_FRACTION * usec, receive_usec - _redraw_scheduler.estimate_next_step_usec()
		)
	connection.poll(TimeBudget.new(receive_usec))
	if connection != _connection or _redraw_scheduler == null:
		return
	_redraw_scheduler.draw(TimeBudget.new(deadline_usec - Time.get_ticks_usec(), must_draw))
	if is_complete() != _was_complete:
		_was_complete = not _was_complete
		if _was_complete:
			view_completed.emit()


func _notification(what: int) -> void:
	# Fail pending edits, or coroutines that await them would never resume.
	if what == NOTIFICATION_PREDELETE and _connection != null:
		_connection.stop(TerraneError.new("canceled", "the world was freed"))


## Connects to the world that the properties identify, after disconnecting from any other.
func start() -> void:
	stop()
	if is_instance_valid(follow) and follow.is_ancestor_of(self) and not top_level:
		var text: String = 'Terrane: "%s" is a descendant of "%s" and moves with it; reparent it'
		push_warning(text % [name, follow.name])
	# Reading a TileSet is slow, so it is done now, while the scene loads.
	_tile_set_indexes.clear()
	for layer: TileMapLayer in _get_layer_nodes():
		if layer.tile_set != null:
			_get_tile_set_index(layer.tile_set)
	_connection = WorldConnection.new(server, token, _build_world_ref())
	_connection.described.connect(_on_described)
	_connection.went_live.connect(_on_live)
	_connection.lost.connect(_on_lost)
	_connection.failed.connect(_on_failed)
	_connection.watch_state.chunk_loaded.connect(chunk_loaded.emit)
	_connection.watch_state.chunk_unloaded.connect(chunk_unloaded.emit)
	_connection.watch_state.tile_changed.connect(_on_tile_changed)
	_connection.watch_state.objects.added.connect(object_added.emit)
	_connection.watch_state.objects.changed.connect(object_changed.emit)
	_connection.watch_state.objects.removed.connect(object_removed.emit)


## Disconnects and clears the layers. Pending edits finish as "canceled".
func stop() -> void:
	var connection: WorldConnection = _connection
	if connection == null:
		return
	_clear_layers()
	_connection = null
	_redraw_scheduler = null
	_teleported = false
	_was_complete = false
	_has_warned = false
	connection.stop(TerraneError.new("canceled", "the world was stopped"))
	connection.watch_state.clear()


## Whether the chunks are being kept up to date.
func is_live() -> bool:
	return _connection != null and _connection.live


## Whether everything around the player is loaded and drawn.
func is_complete() -> bool:
	return is_live() and _connection.watch_state.is_complete() and _redraw_scheduler.is_complete()


## Null if the chunk of [param tile] is not loaded.
func get_tile(layer: String, tile: Vector2i) -> TerraneTile:
	if description == null:
		return null
	var found: TerraneLayer = description.find_layer(layer)
	if found == null:
		push_error('Terrane: no layer is named "%s"' % layer)
		return null
	return found.tiles.get(_connection.watch_state.get_id(found, tile))


## Null if the chunk is not loaded. [param key] is in chunk coordinates.
func get_chunk(key: Vector2i) -> TerraneChunk:
	return _connection.watch_state.chunks.get(key) if _connection else null


## The loaded objects that overlap [param tiles].
func get_objects(tiles: Rect2i) -> Array[TerraneObject]:
	var found: Array[TerraneObject] = []
	if _connection == null:
		return found
	for object: TerraneObject in _connection.watch_state.objects.latest_by_id.values():
		# Use relative coordinates: Rect2i.end overflows at the limits of int32.
		var area: Rect2i = Rect2i(object.area.position - tiles.position, object.area.size)
		if area.intersects(Rect2i(Vector2i.ZERO, tiles.size)):
			found.append(object)
	return found


## Changes a saved world. Edits are sent in order, retried across reconnections, and
## applied at most once. Local tiles change when the server's patch arrives.
## [codeblock]var error: TerraneError = await world.edit(changes).finished[/codeblock]
func edit(changes: TerraneEdit) -> TerraneEdit:
	var error: TerraneError = TerraneError.new("failed_precondition", "the world is not started")
	if _connection != null:
		error = _connection.failure if _connection.failure else _connection.edits.add(changes)
	if error != null:
		# Deferred, so that the caller can await the signal.
		(func() -> void: changes.finish(error)).call_deferred()
	return changes


## An [method edit] of one tile. See [method TerraneEdit.set_tile].
func set_tile(layer: String, tile: Vector2i, to: String, expect: String = "") -> TerraneEdit:
	return edit(TerraneEdit.new().set_tile(layer, tile, to, expect))


## The tile at a global position. Like [method tile_to_global], returns 0,0 until [signal
## described].
func global_to_tile(point: Vector2) -> Vector2i:
	if _redraw_scheduler == null:
		return Vector2i.ZERO
	return origin + _reference_layer.local_to_map(_reference_layer.to_local(point))


## The global position of a tile's center.
func tile_to_global(tile: Vector2i) -> Vector2:
	if _redraw_scheduler == null:
		return Vector2.ZERO
	return _reference_layer.to_global(_reference_layer.map_to_local(tile - origin))


## Moves [member follow] and the view to [param tile], at any distance. Between [method start] and
## [signal described], it sets the starting position instead of the spawn.
func teleport(tile: Vector2i) -> void:
	_teleported = true
	_was_complete = false
	_focus_tile = tile
	if _redraw_scheduler == null:
		return
	if _is_far_from_origin(tile):
		_shift_origin()
	if is_instance_valid(follow):
		follow.global_position = tile_to_global(tile)
	_update_view()


func _update_view() -> void:
	if is_instance_valid(follow):
		_focus_tile = global_to_tile(follow.global_position)
	var needs_origin_shift: bool = _is_far_from_origin(_focus_tile)
	if needs_origin_shift:
		_shift_origin()
	_connection.watch_state.follow(_focus_tile, view_radius)
	_redraw_scheduler.follow(_focus_tile - origin, draw_distance)
	if needs_origin_shift:
		# Redraw everything now: a long frame is better than missing tiles under the player.
		_redraw_scheduler.draw(TimeBudget.new(1e9))


func _is_far_from_origin(tile: Vector2i) -> bool:
	return maxi(absi(tile.x - origin.x), absi(tile.y - origin.y)) > MAX_ORIGIN_DISTANCE


func _shift_origin() -> void:
	var old: Vector2i = origin
	_redraw_scheduler.origin = ProtoJson.floor_divide(_focus_tile, Vector2i(64, 64)) * 64
	var offset: Vector2 = tile_to_global(old) - tile_to_global(origin)
	if is_instance_valid(follow):
		follow.global_position += offset
	origin_shifted.emit(offset)


func _build_world_ref() -> Dictionary:
	if saved_world:
		return {"name": saved_world.strip_edges()}
	if code:
		return {"code": code}
	var setting_strings: Dictionary = {}
	for setting: Variant in settings:
		setting_strings[str(setting)] = str(settings[setting])
	return {"recipe": recipe.strip_edges(), "seed": world_seed, "settings": setting_strings}


func _on_described() -> void:
	var is_first: bool = _redraw_scheduler == null
	var old_origin: Vector2i = origin
	_clear_layers()
	_redraw_scheduler = RedrawScheduler.new(_connection.watch_state)
	_owns_layers = _owns_layers or _get_layer_nodes().is_empty()
	if _owns_layers:
		_create_layers()
	for target: TileMapLayer in _get_layer_nodes():
		_add_painter(target)
	var painters: Array[LayerPainter] = _redraw_scheduler.painters
	_reference_layer = painters[0].target if painters else _get_layer_nodes()[0]
	if _reference_layer.tile_set == null:
		_reference_layer.tile_set = TileSet.new()
	_redraw_scheduler.origin = old_origin
	if is_first and (_teleported or start_at_spawn or not is_instance_valid(follow)):
		teleport(_focus_tile if _teleported else description.spawn)
	described.emit()


func _create_layers() -> void:
	for old: TileMapLayer in _get_layer_nodes():
		old.free()
	for layer: TerraneLayer in description.layers:
		var target: TileMapLayer = TileMapLayer.new()
		target.name = layer.name
		add_child(target)
		move_child(target, description.layers.find(layer))


func _add_painter(target: TileMapLayer) -> void:
	var layer: TerraneLayer = description.find_layer(target.name)
	if layer == null:
		layer = description.find_layer(target.name.to_snake_case())
	if layer == null:
		var names: Array = description.layers.map(
			func(item: TerraneLayer) -> String: return item.name
		)
		push_warning('Terrane: "%s" matches none of the layer names %s' % [target.name, names])
		return
	if target.tile_set == null:
		target.tile_set = TileSetIndex.create_default_tile_set(layer, name_field)
	var painter: LayerPainter = LayerPainter.new(target, layer, _get_tile_set_index(target.tile_set))
	if painter.unmapped_names:
		var text: String = 'Terrane: the TileSet of "%s" has no tile whose "%s" data is: %s'
		push_warning(text % [target.name, name_field, ", ".join(painter.unmapped_names)])
	_redraw_scheduler.painters.append(painter)


func _get_layer_nodes() -> Array[TileMapLayer]:
	var found: Array[TileMapLayer] = []
	found.assign(get_children().filter(func(child: Node) -> bool: return child is TileMapLayer))
	return found


func _clear_layers() -> void:
	for painter: LayerPainter in _redraw_scheduler.painters if _redraw_scheduler else []:
		if is_instance_valid(painter.target):
			painter.target.clear()


func _get_tile_set_index(tile_set: TileSet) -> TileSetIndex:
	if not _tile_set_indexes.has(tile_set):
		_tile_set_indexes[tile_set] = TileSetIndex.new(tile_set, name_field)
	return _tile_set_indexes[tile_set]


func _on_tile_changed(layer: TerraneLayer, tile: Vector2i) -> void:
	tile_changed.emit(layer.name, tile)


func _on_live() -> void:
	_has_warned = false
	connected.emit()


func _on_lost(cause: TerraneError) -> void:
	if not _has_warned and disconnected.get_connections().is_empty():
		_has_warned = true
		push_warning("Terrane: %s; retrying" % cause)
	disconnected.emit(cause)


func _on_failed(cause: TerraneError) -> void:
	if failed.get_connections().is_empty():
		push_error("Terrane: %s" % cause)
	failed.emit(cause)
