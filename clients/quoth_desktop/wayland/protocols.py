"""The Wayland messages that Quoth uses, in opcode order.

Arguments are i (int), u (uint), s (string), a (array), o (object), h (file descriptor), or the name of an interface for
a new object.
"""

INPUT_METHODS = "zwp_input_method_manager_v2"
VIRTUAL_KEYBOARDS = "zwp_virtual_keyboard_manager_v1"
TOPLEVELS = "zwlr_foreign_toplevel_manager_v1"
# The standard protocol and the older one that it was copied from, with the version that has the primary selection.
DATA_CONTROLS = {"ext_data_control_manager_v1": 1, "zwlr_data_control_manager_v1": 2}

Messages = dict[str, str]

# Requests, then events.
INTERFACES: dict[str, tuple[Messages, Messages]] = {
    "wl_display": ({"sync": "wl_callback", "get_registry": "wl_registry"}, {"error": "o u s", "delete_id": "u"}),
    "wl_callback": ({}, {"done": "u"}),
    "wl_registry": ({"bind": "u s u o"}, {"global": "u s u", "global_remove": "u"}),
    "wl_seat": ({}, {"capabilities": "u"}),
    INPUT_METHODS: ({"get_input_method": "o zwp_input_method_v2"}, {}),
    "zwp_input_method_v2": (
        {
            "commit_string": "s",
            "set_preedit_string": "s i i",
            "delete_surrounding_text": "u u",
            "commit": "u",
            "get_input_popup_surface": "o o",
            "grab_keyboard": "o",
            "destroy": "",
        },
        {
            "activate": "",
            "deactivate": "",
            "surrounding_text": "s u u",
            "text_change_cause": "u",
            "content_type": "u u",
            "done": "",
            "unavailable": "",
        },
    ),
    VIRTUAL_KEYBOARDS: ({"create_virtual_keyboard": "o zwp_virtual_keyboard_v1"}, {}),
    "zwp_virtual_keyboard_v1": ({"keymap": "u h u", "key": "u u u", "modifiers": "u u u u", "destroy": ""}, {}),
    TOPLEVELS: ({}, {"toplevel": "zwlr_foreign_toplevel_handle_v1", "finished": ""}),
    "zwlr_foreign_toplevel_handle_v1": (
        {
            "set_maximized": "",
            "unset_maximized": "",
            "set_minimized": "",
            "unset_minimized": "",
            "activate": "o",
            "close": "",
            "set_rectangle": "o i i i i",
            "destroy": "",
        },
        {"title": "s", "app_id": "s", "output_enter": "o", "output_leave": "o", "state": "a", "done": "", "closed": ""},
    ),
    **dict.fromkeys(DATA_CONTROLS, ({"create_data_source": "data_source", "get_data_device": "data_device o"}, {})),
    "data_device": (
        {"set_selection": "o", "destroy": "", "set_primary_selection": "o"},
        {"data_offer": "data_offer", "selection": "o", "finished": "", "primary_selection": "o"},
    ),
    "data_source": ({"offer": "s", "destroy": ""}, {"send": "s h", "cancelled": ""}),
    "data_offer": ({"receive": "s h", "destroy": ""}, {"offer": "s"}),
}
