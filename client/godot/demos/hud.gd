extends CanvasLayer
## Shows a headline, the key bindings and connection errors. Escape returns to the menu.

@export var world: TerraneWorld

var headline: Label = _add_label(24, Control.PRESET_TOP_WIDE)
var keys: Label = _add_label(16, Control.PRESET_BOTTOM_WIDE)
var notice: Label = _add_label(22, Control.PRESET_HCENTER_WIDE)


func _ready() -> void:
	notice.text = "Connecting…"
	world.connected.connect(notice.set_text.bind(""))
	world.disconnected.connect(_show_error.bind("Trying again…"))
	world.failed.connect(_show_error.bind("Press Escape for the menu."))


func _input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_cancel"):
		get_tree().change_scene_to_file.call_deferred("res://demos/menu.tscn")


func _show_error(cause: TerraneError, advice: String) -> void:
	notice.text = "%s\n%s" % [cause.message, advice]


func _add_label(size: int, preset: Control.LayoutPreset) -> Label:
	var label: Label = Label.new()
	label.label_settings = LabelSettings.new()
	label.label_settings.font_size = size
	label.label_settings.outline_size = 8
	label.label_settings.outline_color = Color("151726")
	label.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	label.vertical_alignment = VERTICAL_ALIGNMENT_CENTER
	label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	label.set_anchors_preset(preset)
	if label.anchor_top > 0:
		label.grow_vertical = Control.GROW_DIRECTION_BOTH
	label.offset_top = 12.0 - 38.0 * label.anchor_top
	label.offset_bottom = label.offset_top
	add_child(label)
	return label
