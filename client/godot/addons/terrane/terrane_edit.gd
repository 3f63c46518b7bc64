class_name TerraneEdit
extends RefCounted
## A set of changes that [method TerraneWorld.edit] applies atomically. Each method returns the
## edit, so that calls can be chained.

## [param error] is null if the edit is stored. Its code is "aborted" if someone
## else changed an expected tile or object first.
signal finished(error: TerraneError)

const ProtoJson = preload("internal/proto_json.gd")

## The world revision that this edit created; 0 until it succeeds.
var revision: int = 0
## The ids of the objects that it added, in order.
var added_objects: PackedInt64Array = []

var _tiles: Array[Dictionary] = []
var _objects: Array[Dictionary] = []


## With [param expect], a tile's name, the edit fails unless that tile is there.
func set_tile(layer: String, at: Vector2i, tile: String, expect: String = "") -> TerraneEdit:
	_tiles.append({"layer": layer, "x": at.x, "y": at.y, "tile": tile})
	if not expect.is_empty():
		_tiles[-1]["expect"] = expect
	return self


func add_object(kind: String, area: Rect2i, data: PackedByteArray = []) -> TerraneEdit:
	_objects.append(
		{"kind": kind, "area": ProtoJson.encode_area(area), "data": ProtoJson.encode_bytes(data)}
	)
	return self


## Like [method remove_object], it fails if the object has changed since this copy.
func change_object(object: TerraneObject, area: Rect2i, data: PackedByteArray) -> TerraneEdit:
	return _edit_object(
		object, {"area": ProtoJson.encode_area(area), "data": ProtoJson.encode_bytes(data)}
	)


func remove_object(object: TerraneObject) -> TerraneEdit:
	return _edit_object(object, {"remove": true})


## Writes the changes into [param request], an EditRequest. Returns an error if [param world] lacks
## a named layer or tile.
func write(request: Dictionary, world: TerraneDescription) -> TerraneError:
	var tiles: Array[Dictionary] = _tiles.duplicate(true)
	for change: Dictionary in tiles:
		var layer_name: String = change["layer"]
		var layer: TerraneLayer = world.find_layer(layer_name)
		if layer == null:
			return TerraneError.new("invalid_argument", 'no layer is named "%s"' % layer_name)
		for field: String in ["tile", "expect"]:
			if not change.has(field):
				continue
			var tile_name: String = change[field]
			var tile: TerraneTile = layer.find_tile(tile_name)
			if tile == null:
				var message: String = 'the layer "%s" has no tile "%s"' % [layer_name, tile_name]
				return TerraneError.new("invalid_argument", message)
			change[field] = tile.id
	request["tiles"] = tiles
	request["objects"] = _objects.duplicate()
	return null


## Completes the edit with [param error], or with [param reply], an EditResponse.
func finish(error: TerraneError, reply: Dictionary = {}) -> void:
	revision = ProtoJson.read_int64(reply, "revision")
	added_objects.clear()
	for id: String in reply.get("addedObjects", []):
		added_objects.append(id.to_int())
	finished.emit(error)


func _edit_object(object: TerraneObject, change: Dictionary) -> TerraneEdit:
	change["id"] = str(object.id)
	change["at"] = {"x": object.area.position.x, "y": object.area.position.y}
	change["expect"] = str(object.revision)
	_objects.append(change)
	return self
