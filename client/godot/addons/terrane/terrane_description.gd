class_name TerraneDescription
extends RefCounted
## A world's description, from DescribeWorld.

const ProtoJson = preload("internal/proto_json.gd")

## Empty, like [member code], if a saved world hides it.
var world_seed: String
var code: String
var fingerprint: String
## In tiles.
var chunk_size: Vector2i
## In tiles. 0 is endless.
var size: Vector2i
## Tile 0,0 if the world has no spawn.
var spawn: Vector2i
## Bottom first.
var layers: Array[TerraneLayer] = []
## The uncompressed size of a chunk's tiles.
var chunk_bytes: int = 0


func _init(json: Dictionary) -> void:
	world_seed = json.get("seed", "")
	code = json.get("code", "")
	fingerprint = json["fingerprint"]
	chunk_size = ProtoJson.read_vector(json, "chunkWidth", "chunkHeight")
	size = ProtoJson.read_vector(json, "width", "height")
	var point: Dictionary = json.get("spawn", {})
	spawn = ProtoJson.read_vector(point)
	for layer_json: Dictionary in json["layers"]:
		var layer: TerraneLayer = TerraneLayer.new(layer_json, chunk_bytes)
		layers.append(layer)
		chunk_bytes += layer.bytes_per_tile * chunk_size.x * chunk_size.y


## Null if the world has no layer of that name.
func find_layer(layer_name: String) -> TerraneLayer:
	for layer: TerraneLayer in layers:
		if layer.name == layer_name:
			return layer
	return null


## Tile -1 is in chunk -1.
func chunk_of(tile: Vector2i) -> Vector2i:
	return ProtoJson.floor_divide(tile, chunk_size)
