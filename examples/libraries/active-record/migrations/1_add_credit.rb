# frozen_string_literal: true

# Gives every account 10.
class AddCredit < ActiveRecord::Migration[6.1]
  def up
    execute 'UPDATE account SET balance = balance + 10'
  end
end
