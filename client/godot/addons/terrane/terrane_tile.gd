class_name TerraneTile
extends RefCounted
## A kind of tile, as the world's recipe declares it.

var id: int
var name: String
## Transparent for a tile such as air, which shows the layer beneath.
var color: Color
var solid: bool
## Booleans, floats and strings that the recipe gives for the game's use.
var properties: Dictionary


func _init(json: Dictionary) -> void:
	id = json.get("id", 0)
	name = json["name"]
	var html: String = json.get("color", "#00000000")
	color = Color.html(html)
	solid = json.get("solid", false)
	properties = json.get("properties", {})
