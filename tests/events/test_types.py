import pytest

from suchlike_engine.values.event_types import Action, describe_type, event_type

NAMES = {
    Action.VIEW: "view, view_item, Product Viewed, select_item, Product Clicked, pv, ViewContent, detail-page-view, "
    "page_view, Promotion Clicked, search_result_click, Product Reviewed, rating",
    Action.IMPRESSION: "impression, view_item_list, Product List Viewed, view_promotion, Cart Viewed, view_cart, "
    "Products Searched, view_search_results, collection_viewed, Coupon Applied, Coupon Removed, Order Updated, "
    "view_order, Order Viewed, sort_order_changed, return_policy_viewed, refund_denied",
    Action.CART: "cart, add_to_cart, AddToCart, Product Added, product_added_to_cart, add to basket, "
    "Wishlist Product Added to Cart",
    Action.CHECKOUT: "begin_checkout, Checkout Started, InitiateCheckout, add_payment_info, Payment Info Entered, "
    "Checkout Step Completed, order_fulfilled, Order Shipped",
    Action.PURCHASE: "purchase, Order Completed, Completed Order, checkout, checkout_completed, transaction, buy, "
    "bought, purchase-complete, payment, reorder",
    Action.WISHLIST: "wishlist, add_to_wishlist, Product Added to Wishlist, save, bookmark",
    Action.SHARE: "share, Product Shared, Cart Shared",
    Action.LIKE: "like, liked, love, favourite, fav, thumbs_up, upvote, add_to_favorites",
    Action.DISLIKE: "dislike, thumbs down, downvote, hide, not_interested, block, negative, down, not_liked",
    Action.PLAY: "play, listen, watched, stream",
    Action.SKIP: "skip, skipped",
    Action.RETURN: "return, returned, refund, Order Refunded, partially_refunded",
    Action.CANCEL: "cancelled, Order Cancelled, canceled, voided",
    Action.REMOVE_FROM_CART: "remove_from_cart, Product Removed, product_removed_from_cart",
    Action.REMOVE_FROM_WISHLIST: "remove_from_wishlist, Product Removed from Wishlist, unsave",
    Action.UNLIKE: "unlike, unfavorite, remove_like, unfollow",
    Action.UNDISLIKE: "unhide, unblock, remove_dislike",
    Action.UNKNOWN: "scroll, returning_user, display_border",
}


@pytest.mark.parametrize("action", NAMES, ids=lambda action: action.name)
def test_the_usual_names_are_known(action):
    names = NAMES[action].split(", ")
    assert {name: event_type(name, {}).action for name in names} == dict.fromkeys(names, action)


def test_a_weight_is_set_by_the_name_or_for_the_whole_action():
    custom = {"Purchase": 5, "order completed": 4, "scroll": 0}
    weights = {
        name: event_type(name, custom).weight
        for name in ("buy", "Order_Completed", "scroll", "view")
    }
    assert weights == {"buy": 5, "Order_Completed": 4, "scroll": 0, "view": 1}


def test_a_return_that_the_owner_weighs_as_interest_undoes_nothing():
    assert describe_type("return", {}) == "return, weight -0.1, undoes a purchase"
    assert describe_type("return", {"return": 2}) == "view, weight 2"
