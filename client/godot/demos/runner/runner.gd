extends Node2D
## An endless runner. Until a key is pressed, autoplay follows the coins.

const Art = preload("../art.gd")
const Hud = preload("../hud.gd")
const Options = preload("../options.gd")
const Skyline = preload("skyline.gd")
const Tiles = preload("tiles.gd")

const COLUMNS_PER_SECOND: float = 5.5
## How many columns each move lasts: the recipe's defaults.
const MOVE_LENGTHS: Dictionary = {"jump": 3.0, "slide": 3.0, "strike": 2.0}
const MOVE_KEYS: Dictionary = {KEY_SPACE: "jump", KEY_X: "slide", KEY_C: "strike"}

var tile: Vector2i
var coins: int = 0
var crashed: bool = false
var autoplay: bool = true

var _move: String = ""
var _move_remaining: float = 0.0  # In columns.
var _sprite: Sprite2D = Art.create_player_sprite(Color("4be08a"))

@onready var _world: TerraneWorld = $World
@onready var _obstacles: TileMapLayer = $World/Obstacles
@onready var _coins: TileMapLayer = $World/Coins
@onready var _player: Node2D = $Player
@onready var _camera: Camera2D = $Camera
@onready var _skyline: Skyline = $Backdrop/Skyline
@onready var _hud: Hud = $Hud


func _ready() -> void:
	var tile_set: TileSet = Tiles.create_tile_set()
	for layer: TileMapLayer in _world.get_children():
		layer.tile_set = tile_set
	_player.add_child(_sprite)
	_hud.keys.text = "Up, Down: change lane     Space: jump     X: slide     C: strike"
	set_physics_process(false)
	_world.view_completed.connect(_start_running, CONNECT_ONE_SHOT)
	_world.server = Options.get_text("server")
	_world.world_seed = Options.get_text("seed")
	_world.start()


func _start_running() -> void:
	tile = _world.description.spawn
	set_physics_process(true)


func _physics_process(delta: float) -> void:
	# While disconnected, wait at the end of the loaded track.
	if crashed or _world.get_tile("ground", tile + Vector2i(3, 0)) == null:
		return
	var columns: float = COLUMNS_PER_SECOND * delta
	_player.position.x += columns * Tiles.SIZE.x
	_player.position.y = move_toward(
		_player.position.y, _world.tile_to_global(tile).y + 1, columns * Tiles.SIZE.y
	)
	_skyline.distance += columns * Tiles.SIZE.x
	_move_remaining -= columns
	if _move_remaining <= 0:
		_move = ""
	if _world.global_to_tile(_player.global_position).x != tile.x:
		_enter_tile(tile + Vector2i.RIGHT)
		if autoplay:
			_follow_coins()
	_update_sprite()


func _process(_delta: float) -> void:
	_camera.position.x = _player.position.x + 100
	_hud.headline.text = "%d m     %d coins" % [tile.x, coins]
	if autoplay:
		_hud.headline.text += "\nPress a key to take over"


func _unhandled_key_input(event: InputEvent) -> void:
	var key: InputEventKey = event as InputEventKey
	if not key.pressed or key.echo or key.keycode == KEY_ESCAPE or not is_physics_processing():
		return
	autoplay = false
	if crashed:
		if key.keycode == KEY_ENTER:
			get_tree().reload_current_scene()
	elif key.keycode in [KEY_UP, KEY_DOWN]:
		_change_lane(-1 if key.keycode == KEY_UP else 1)
	elif MOVE_KEYS.has(key.keycode) and _move.is_empty():
		_start_move(str(MOVE_KEYS[key.keycode]))


func _enter_tile(next: Vector2i) -> void:
	tile = next
	var cell: Vector2i = tile - _world.origin
	var obstacle: TerraneTile = _world.get_tile("obstacles", tile)
	if obstacle.name != "free" and obstacle.properties.get("pass") != _move:
		crashed = true
		_hud.notice.text = "Crashed! Press Enter to run again."
		return
	# The track is not a saved world, so broken obstacles and collected coins are erased only
	# locally.
	if obstacle.name == "breakable":
		_obstacles.erase_cell(cell)
	if _has_coin(tile):
		coins += 1
		_coins.erase_cell(cell)


func _follow_coins() -> void:
	for direction: int in [-1, 1]:
		if not _has_coin(tile + Vector2i(1, 0)) and _has_coin(tile + Vector2i(0, direction)):
			_change_lane(direction)
	var ahead: TerraneTile = _world.get_tile("obstacles", tile + Vector2i.RIGHT)
	if ahead.properties.has("pass"):
		_start_move(str(ahead.properties["pass"]))


func _has_coin(at: Vector2i) -> bool:
	var coin: TerraneTile = _world.get_tile("coins", at)
	return coin != null and coin.name != "none"


func _change_lane(direction: int) -> void:
	if _world.get_tile("ground", tile + Vector2i(0, direction)) != null:
		_enter_tile(tile + Vector2i(0, direction))


func _start_move(move: String) -> void:
	_move = move
	_move_remaining = MOVE_LENGTHS[move]


func _update_sprite() -> void:
	var length: float = MOVE_LENGTHS.get(_move, 1.0)
	var arc: float = sin(PI * _move_remaining / length)
	_sprite.position.y = 3 - (14 * arc if _move == "jump" else 0.0)
	_sprite.rotation = {"slide": -1.3, "strike": 0.5 * arc}.get(_move, 0.0)
	_sprite.frame = 1 if _move else tile.x % 2
