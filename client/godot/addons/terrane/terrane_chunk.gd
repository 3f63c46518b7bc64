class_name TerraneChunk
extends RefCounted
## The tiles and objects of one chunk, as last received from the server.

## Its column and row, in chunks.
var key: Vector2i
## Its top left tile.
var corner: Vector2i
var size: Vector2i
## Each [TerraneObject] that overlaps it, by its id.
var objects: Dictionary = {}
## The server's opaque hash of the tiles and objects.
var digest: String
## Tile ids, layer by layer, each in row-major order.
var bytes: PackedByteArray


func _init(p_key: Vector2i, p_size: Vector2i) -> void:
	key = p_key
	size = p_size
	corner = key * size


## [param tile] is in world coordinates, and must be in this chunk.
func get_id(layer: TerraneLayer, tile: Vector2i) -> int:
	var offset: int = _get_byte_offset(layer, tile)
	return bytes[offset] if layer.bytes_per_tile == 1 else bytes.decode_u16(offset)


## Changes only the local copy. To change the world, use [method TerraneWorld.edit].
func set_id(layer: TerraneLayer, tile: Vector2i, id: int) -> void:
	if layer.bytes_per_tile == 1:
		bytes[_get_byte_offset(layer, tile)] = id
	else:
		bytes.encode_u16(_get_byte_offset(layer, tile), id)


## The ids of [param count] tiles, from [param first] to the right.
func get_row(layer: TerraneLayer, first: Vector2i, count: int) -> PackedInt32Array:
	var offset: int = _get_byte_offset(layer, first)
	if layer.bytes_per_tile == 1:
		return PackedInt32Array(Array(bytes.slice(offset, offset + count)))
	var ids: PackedInt32Array = []
	for column: int in count:
		ids.append(bytes.decode_u16(offset + 2 * column))
	return ids


func _get_byte_offset(layer: TerraneLayer, tile: Vector2i) -> int:
	var local: Vector2i = tile - corner
	return layer.offset + (local.y * size.x + local.x) * layer.bytes_per_tile
