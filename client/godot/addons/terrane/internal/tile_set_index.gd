extends RefCounted
## Maps world tiles to TileSet tiles, by the names in the TileSet's custom data.

const AutotileSelector = preload("autotile_selector.gd")

const DEFAULT_TILE_PIXELS: int = 16

var _selectors: Dictionary = {}  # By "tile" or "layer.tile".


func _init(tile_set: TileSet, field: String) -> void:
	var data_layer: int = tile_set.get_custom_data_layer_by_name(field)
	if data_layer < 0:
		return
	for source_index: int in tile_set.get_source_count():
		var source_id: int = tile_set.get_source_id(source_index)
		var atlas: TileSetAtlasSource = tile_set.get_source(source_id) as TileSetAtlasSource
		for tile_index: int in atlas.get_tiles_count() if atlas else 0:
			var coords: Vector2i = atlas.get_tile_id(tile_index)
			for index: int in atlas.get_alternative_tiles_count(coords):
				var alternative: int = atlas.get_alternative_tile_id(coords, index)
				var data: TileData = atlas.get_tile_data(coords, alternative)
				var names: String = str(data.get_custom_data_by_layer_id(data_layer))
				_add_cell(names, Vector4i(source_id, coords.x, coords.y, alternative), data)


## Null if the TileSet has no such tile.
func find(layer: TerraneLayer, tile: TerraneTile) -> AutotileSelector:
	return _selectors.get(layer.name + "." + tile.name, _selectors.get(tile.name))


## Creates a TileSet with a solid square for each tile that has a color in the recipe.
static func create_default_tile_set(layer: TerraneLayer, field: String) -> TileSet:
	var tiles: Array = layer.tiles.values()
	var columns: int = ceili(sqrt(tiles.size()))
	var image: Image = Image.create_empty(columns, columns, false, Image.FORMAT_RGBA8)
	var coords_by_name: Dictionary = {}
	for tile: TerraneTile in tiles:
		if tile.color.a > 0:
			var index: int = coords_by_name.size()
			var coords: Vector2i = Vector2i(index % columns, floori(index / float(columns)))
			image.set_pixelv(coords, tile.color)
			coords_by_name[tile.name] = coords
	var side: int = columns * DEFAULT_TILE_PIXELS
	image.resize(side, side, Image.INTERPOLATE_NEAREST)

	var tile_set: TileSet = TileSet.new()
	tile_set.add_custom_data_layer()
	tile_set.set_custom_data_layer_name(0, field)
	tile_set.set_custom_data_layer_type(0, TYPE_STRING)
	var atlas: TileSetAtlasSource = TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(image)
	tile_set.add_source(atlas)
	for tile_name: String in coords_by_name:
		var coords: Vector2i = coords_by_name[tile_name]
		atlas.create_tile(coords)
		atlas.get_tile_data(coords, 0).set_custom_data(field, tile_name)
	return tile_set


func _add_cell(names: String, cell: Vector4i, data: TileData) -> void:
	for tile_name: String in names.replace(",", " ").split(" ", false):
		var selector: AutotileSelector = _selectors.get_or_add(tile_name, AutotileSelector.new())
		selector.add(cell, data)
