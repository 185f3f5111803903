import unittest

import app


class ShopTest(unittest.TestCase):
    def test_a_few_cost_the_full_price(self):
        self.assertEqual(app.line_price("apple", 3), 150)

    def test_ten_get_the_bulk_discount(self):
        self.assertEqual(app.line_price("apple", 10), 400)

    def test_the_receipt_lists_each_item(self):
        self.assertIn("2 x milk: $2.20", app.receipt({"milk": 2}))
