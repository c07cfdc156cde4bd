use super::inflection::{camelized, plural, singular, underscored};
use crate::lower::testing::{ir, survives_damage};

const SAMPLE: &str = r#"
require "json"
module Shop
  class Order < ApplicationRecord
    include Comparable
    LIMIT = 10
    has_many :line_items
    validates :code, format: { with: /\A\h+\z/ }
    delegate :name, to: :owner, prefix: true
    scope :named, ->(name) { where("name = '#{name}'") }
    class << self
      attr_accessor :rate
    end
    def total(first, (a, b), *rest, key: 1, **more, &block)
      rows = query(<<~SQL, 1)
        select #{first}
      SQL
      rows.each_with_index { |row, at| next if row.nil?; yield row, at }
      rows.map { return it if key }
      x, (y, *z), @w = rows
      case x
      when String, /a/, *z then x << "!"
      when 1..2 then super
      else raise ArgumentError, "no"
      end
      case more
      in {name:, age: Integer => age} if age > 1 then name
      in [one, *] | nil then `ls #{one}`
      end
    rescue IOError => error
      retry
    ensure
      @count ||= 0 while false
    end
  end
end
Rails.application.routes.draw do
  namespace(:admin) { resources(:orders, shallow: true) { get :print, on: :member } }
  authenticate(:user, ->(user) { user.admin? }) { mount Board => "/board" }
end
"#;
const HAML: &str = "- if a\n  %a.b{href: url,\n    id: 1}= link do |x|\n    != x\n- else\n  é #{b}\n:ruby\n  c = 1\n";
const SLIM: &str =
    "- case a\n- when 1\n  a(href=url id=\"#{b}\")== c\n  li: b = form d\n    | é #{{e}}\n";
const ERB: &str = "<%= form a do |f| -%>é<a href=\"<%= f.b %>\"><%# c %><% end %><%== d if e %>";

fn has_all(printed: &str, parts: &[&str]) {
    for part in parts {
        assert!(printed.contains(part), "no `{part}` in\n{printed}");
    }
}

#[test]
fn declarations_become_methods_and_routes() {
    let parts = ["LineItem.where", "owner_name", "select ", "/admin/orders/:id/print"];
    has_all(&ir("app.rb", SAMPLE), &parts);
}

#[test]
fn each_dialect_of_template_prints_its_values() {
    for (path, text) in [("a.html.haml", HAML), ("a.html.slim", SLIM), ("a.html.erb", ERB)] {
        has_all(&ir(path, text), &["template.raw", "<a href="]);
    }
}

#[test]
fn names_are_inflected() {
    for (one, many) in [("story", "stories"), ("address", "addresses"), ("day", "days")] {
        assert_eq!((singular(many), plural(one)), (one.to_owned(), many.to_owned()));
    }
    assert_eq!(camelized("admin/line_item"), "Admin::LineItem");
    assert_eq!(underscored("Admin::LineItem"), "admin/line_item");
}

#[test]
fn damaged_code_gives_valid_ir() {
    for (path, text) in [("app.rb", SAMPLE), ("a.haml", HAML), ("a.slim", SLIM), ("a.erb", ERB)] {
        survives_damage(path, text);
    }
}
