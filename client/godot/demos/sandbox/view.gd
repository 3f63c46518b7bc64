class_name SandboxView
extends SubViewportContainer
## One player's half of the screen, with a connection of its own.

const Art = preload("../art.gd")
const Hud = preload("../hud.gd")
const Miner = preload("miner.gd")
const Options = preload("../options.gd")
const Tiles = preload("tiles.gd")

const CHEST: PackedStringArray = [
	".kkkkkkkk.", "kbbbbbbbbk", "kbbbbbbbbk", "kooowyoook",
	"kbbbyybbbk", "kbbbbbbbbk", "kbbbbbbbbk", "kkkkkkkkkk",
]

@export var color: Color
## For left, right, jump, dig down and dig ahead.
@export var key_names: PackedStringArray
## Terrane synchronizes only the world. A real game would send player positions itself.
@export var partner: SandboxView

var _partner_sprite: Sprite2D
var _chests: Dictionary = {}  # Sprites, by the object's id.

@onready var world: TerraneWorld = %World
@onready var miner: Miner = %Miner
@onready var _hud: Hud = %Hud


func _ready() -> void:
	var tile_set: TileSet = Tiles.create_tile_set()
	for layer: TileMapLayer in world.get_children():
		layer.tile_set = tile_set
	miner.sprite = Art.create_player_sprite(color)
	miner.add_child(miner.sprite)
	_partner_sprite = Art.create_player_sprite(partner.color)
	world.add_sibling(_partner_sprite)
	var actions: PackedStringArray = ["left", "right", "jump", "down", "dig"]
	for index: int in actions.size():
		miner.keys[actions[index]] = OS.find_keycode_from_string(key_names[index])
	_hud.keys.text = "%s, %s: walk    %s: jump    %s, %s: dig" % Array(key_names)

	miner.set_physics_process(false)
	world.view_completed.connect(miner.set_physics_process.bind(true))
	world.object_added.connect(_on_object_added)
	world.object_removed.connect(_on_object_removed)
	world.origin_shifted.connect(_on_origin_shifted)
	world.server = Options.get_text("server")
	world.saved_world = Options.get_text("world")
	world.token = Options.get_text("token")
	world.start()


func _process(_delta: float) -> void:
	var shift: Vector2 = (partner.world.origin - world.origin) * Tiles.SIZE
	_partner_sprite.position = partner.miner.position + shift
	_partner_sprite.flip_h = partner.miner.sprite.flip_h
	_partner_sprite.frame = partner.miner.sprite.frame
	var counts: PackedStringArray = []
	for tile_name: String in miner.dug_counts:
		counts.append("%d %s" % [miner.dug_counts[tile_name], tile_name.replace("_", " ")])
	_hud.headline.text = "   ".join(counts)


func _on_object_added(object: TerraneObject) -> void:
	if object.kind == "chest":
		var chest: Sprite2D = Sprite2D.new()
		chest.texture = ImageTexture.create_from_image(Art.create_image(CHEST))
		chest.position = world.tile_to_global(object.area.position) + Vector2(0, 2)
		world.add_sibling(chest)
		_chests[object.id] = chest


func _on_object_removed(object: TerraneObject) -> void:
	var chest: Sprite2D = _chests.get(object.id)
	if _chests.erase(object.id):
		chest.queue_free()


func _on_origin_shifted(offset: Vector2) -> void:
	for chest: Sprite2D in _chests.values():
		chest.position += offset
