class_name TerraneLayer
extends RefCounted
## One of a world's layers.

var name: String
## Each [TerraneTile], by its id.
var tiles: Dictionary = {}
var bytes_per_tile: int
## The layer's offset in [member TerraneChunk.bytes].
var offset: int


func _init(json: Dictionary, p_offset: int) -> void:
	name = json["name"]
	bytes_per_tile = json["bytesPerTile"]
	offset = p_offset
	for tile_json: Dictionary in json["tiles"]:
		var tile: TerraneTile = TerraneTile.new(tile_json)
		tiles[tile.id] = tile


## Null if the layer has no tile of that name.
func find_tile(tile_name: String) -> TerraneTile:
	for tile: TerraneTile in tiles.values():
		if tile.name == tile_name:
			return tile
	return null
