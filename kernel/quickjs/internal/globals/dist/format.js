(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var format_exports={};__export(format_exports,{formatLog:()=>formatLog,formatTable:()=>formatTable});module.exports=__toCommonJS(format_exports);var maxDepth=256;var custom=Symbol.for("nodejs.util.inspect.custom");var identifier=/^[a-zA-Z_][a-zA-Z_0-9]*$/;var escapes={"\b":"\\b","	":"\\t","\n":"\\n","\f":"\
\\f","\r":"\\r","\\":"\\\\","'":"\\'"};function inspect(value){return render(value,{ancestors:[],cycles:new Map})}function render(value,walk){switch(typeof value){case"\
string":return quote(value);case"bigint":return`${value}n`;case"number":return Object.is(value,-0)?"-0":`${value}`;case"object":case"function":return value===null?
"null":renderObject(value,walk);default:return String(value)}}function quote(text){let mark="'";if(text.includes("'")){if(!text.includes('"'))mark='"';else if(!text.
includes("`")&&!text.includes("${"))mark="`"}const escaped=text.replace(/[\0-\x1f'\\\x7f-\x9f\ud800-\udfff]/gu,c=>{if(c==="'"&&mark!=="'")return c;const code=c.
charCodeAt(0);return escapes[c]??(code>255?`\\u${code.toString(16)}`:`\\x${code.toString(16).toUpperCase().padStart(2,"0")}`)});return mark+escaped+mark}function renderObject(value,walk){
const{ancestors,cycles}=walk;if(ancestors.includes(value)){if(!cycles.has(value))cycles.set(value,cycles.size+1);return`[Circular *${cycles.get(value)}]`}if(ancestors.
length===maxDepth)return`[nested deeper than ${maxDepth} levels]`;ancestors.push(value);const text=customText(value,walk)??shapeText(value,walk);ancestors.pop();
return cycles.has(value)?`<ref *${cycles.get(value)}> ${text}`:text}function customText(value,walk){const hook=custom in value&&!isPrototype(value)&&value[custom];
if(typeof hook!=="function")return void 0;const shown=hook.call(value,Infinity,{},inner=>render(inner,walk));if(shown===value)return void 0;return typeof shown===
"string"?shown:render(shown,walk)}function isPrototype(value){return Object.getOwnPropertyDescriptor(value,"constructor")?.value?.prototype===value}function shapeText(value,walk){
const{head,items=[],keys=enumerableKeys(value),list,bare}=shapeOf(value,walk);for(const key of keys)items.push(property(value,key,walk));if(items.length===0&&bare)
return head;const body=items.length===0?"":` ${items.join(", ")} `;return(head&&`${head} `)+(list?`[${body}]`:`{${body}}`)}function enumerableKeys(value){const symbols=Object.
getOwnPropertySymbols(value);const names=Object.keys(value);return symbols.length===0?names:[...names,...symbols.filter(s=>Object.prototype.propertyIsEnumerable.
call(value,s))]}function property(owner,key,walk){const slot=Object.getOwnPropertyDescriptor(owner,key)??{};let label;if(typeof key!=="string"||!slot.enumerable)
label=`[${String(key)}]`;else label=identifier.test(key)?key:quote(key);if(slot.get)return`${label}: [${slot.set?"Getter/Setter":"Getter"}]`;return`${label}: ${slot.
set?"[Setter]":render(slot.value,walk)}`}function className(value){for(let proto=Object.getPrototypeOf(value);proto!==null;proto=Object.getPrototypeOf(proto)){const name=Object.
getOwnPropertyDescriptor(proto,"constructor")?.value?.name;if(typeof name==="string"&&name!=="")return name}return void 0}function shapeOf(value,walk){if(Object.
getPrototypeOf(value)===Object.prototype&&!(Symbol.toStringTag in value))return{head:""};const name=className(value)??"[Object: null prototype]";if(Array.isArray(
value))return arrayShape(value,name,walk);if(typeof value==="function")return{head:functionHead(value,name),bare:true};if(isPrototype(value))return{head:name===
"Object"?"":name};if(value instanceof Error)return errorShape(value,name,walk);if(value instanceof Map){return{head:`${name}(${value.size})`,items:Array.from(value,
([k,v])=>`${render(k,walk)} => ${render(v,walk)}`)}}if(value instanceof Set)return{head:`${name}(${value.size})`,items:Array.from(value,v=>render(v,walk))};if(value instanceof
Date)return{head:Number.isNaN(value.getTime())?"Invalid Date":value.toISOString(),bare:true};if(value instanceof RegExp)return{head:String(value),bare:true};if(value instanceof
ArrayBuffer){const bytes=value.detached?"(detached)":`[Uint8Contents]: <${new Uint8Array(value).toHex().replace(/..\B/g,"$& ")}>`;return{head:name,items:[bytes,
`byteLength: ${value.byteLength}`]}}if(value instanceof DataView){return{head:name,items:[`byteLength: ${value.byteLength}`,`byteOffset: ${value.byteOffset}`,`b\
uffer: ${render(value.buffer,walk)}`]}}if(ArrayBuffer.isView(value)){const items=Array.from(value,n=>render(n,walk));return{head:`${name}(${items.length})`,items,
keys:[],list:true}}if(value instanceof Number||value instanceof String||value instanceof Boolean||value instanceof BigInt||value instanceof Symbol){return{head:`\
[${name}: ${render(value.valueOf(),walk)}]`,keys:[],bare:true}}return opaqueShape(value,name)}function opaqueShape(value,name){const tag=Symbol.toStringTag in value&&
value[Symbol.toStringTag];if(value instanceof Promise)return{head:name,items:["<await it to see its value>"]};if(value instanceof WeakMap||value instanceof WeakSet)
return{head:name,items:["<items unknown>"]};if(value instanceof Iterator)return{head:`[${tag||name}]`,items:["<spread it to see its items>"]};if(typeof tag==="s\
tring"&&tag!==name)return{head:`${name} [${tag}]`};return{head:name==="Object"?"":name}}function arrayShape(array,name,walk){const items=[];const keys=[];let next=0;
const skipTo=index=>{if(index>next)items.push(`<${index-next} empty item${index-next>1?"s":""}>`);next=index+1};for(const key of enumerableKeys(array)){const index=typeof key===
"string"?Number(key)>>>0:-1;if(`${index}`!==key||index>=array.length){keys.push(key);continue}skipTo(index);items.push(render(array[index],walk))}skipTo(array.length);
return{head:name==="Array"?"":`${name}(${array.length})`,items,keys,list:true}}function functionHead(fn,kind){if(!/^class\b/.test(Function.prototype.toString.call(
fn)))return`[${kind}${fn.name?`: ${fn.name}`:" (anonymous)"}]`;const parent=Object.getPrototypeOf(fn).name;return`[class ${fn.name||"(anonymous)"}${parent?` ext\
ends ${parent}`:""}]`}function errorShape(error,name,walk){const title=(error.name==="Error"?name:String(error.name))+(error.message?`: ${error.message}`:"");const keys=enumerableKeys(
error).filter(key=>key!=="name"&&key!=="message"&&key!=="stack");for(const key of["cause","errors"]){if(Object.hasOwn(error,key)&&!keys.includes(key))keys.push(
key)}return{head:walk.ancestors.length>1?`[${title}]`:title,keys,bare:true}}function formatLog(args){const[template]=args;if(typeof template!=="string"||args.length===1)return args.map(plain).join(" ");let next=1;const head=template.replace(
/%[sdifjoOc%]/g,specifier=>{if(specifier==="%%")return"%";return next<args.length?substitute(specifier,args[next++]):specifier});return[head,...args.slice(next).
map(plain)].join(" ")}function plain(value){return typeof value==="string"?value:inspect(value)}function substitute(specifier,value){switch(specifier){case"%s":
return hasOwnText(value)?String(value):plain(value);case"%d":return typeof value==="bigint"?inspect(value):numeric(value,Number);case"%i":return typeof value===
"bigint"?inspect(value):numeric(value,parseInt);case"%f":return numeric(value,parseFloat);case"%j":return json(value);case"%c":return"";default:return inspect(value)}}
function hasOwnText(value){if(typeof value!=="object"||value===null)return typeof value==="function";return typeof value.toString==="function"&&!Function.prototype.
toString.call(value.toString).includes("[native code]")}function numeric(value,convert){return typeof value==="symbol"?"NaN":inspect(convert(value))}function json(value){
let emptied=false;try{const text=JSON.stringify(value,(_,inner)=>{emptied||=inner instanceof Map||inner instanceof Set||inner instanceof Error;return inner});return emptied?
inspect(value):String(text)}catch{return inspect(value)}}function formatTable(data,columns){if(columns!==void 0&&!Array.isArray(columns))throw new TypeError("console.table: columns must be an array of property names");
if(typeof data!=="object"||data===null)return formatLog([data]);if(data instanceof Map||data instanceof Set){const values=Array.from(data.values(),inspect);const keys=data instanceof
Map?[["Key",Array.from(data.keys(),inspect)]]:[];return draw([["(iteration index)",values.map((_,i)=>`${i}`)],...keys,["Values",values]])}if(data instanceof Iterator||
data instanceof Promise||data instanceof Error)return inspect(data);return draw(propertyColumns(data,columns))}function propertyColumns(data,wanted){const cells=Object.
create(null);const values=[];for(const name of wanted??[])cells[name]=[];Object.values(data).forEach((row,i)=>{if(typeof row!=="object"||row===null||isOpaque(row)){
if(!wanted)values[i]=inspect(row);return}for(const name of wanted??Object.keys(row)){if(Object.hasOwn(row,name))(cells[name]??=[])[i]=inspect(row[name])}});const rest=values.
length>0?[["Values",values]]:[];return[["(index)",Object.keys(data)],...Object.entries(cells),...rest]}function isOpaque(row){return[Map,Set,Date,RegExp,Error,Promise].
some(kind=>row instanceof kind)}function draw(columns){const widths=columns.map(([heading,cells])=>cells.reduce((most,cell)=>Math.max(most,width(cell??"")),width(
heading)));const rule=(left,middle,right)=>left+widths.map(w=>"\u2500".repeat(w+2)).join(middle)+right;const line=texts=>`\u2502 ${texts.map((text,i)=>text+" ".
repeat(widths[i]-width(text))).join(" \u2502 ")} \u2502`;return[rule("\u250C","\u252C","\u2510"),line(columns.map(([heading])=>heading)),rule("\u251C","\u253C",
"\u2524"),...columns[0][1].map((_,row)=>line(columns.map(([,cells])=>cells[row]??""))),rule("\u2514","\u2534","\u2518")].join("\n")}function width(text){if(!/[^\0-\x7f]/.
test(text))return text.length;const wide=/[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\u{20000}-\u{3fffd}]/gu;
return[...text.replace(/[\p{Mn}\p{Me}\p{Cf}]/gu,"").replace(wide,"  ")].length}
return { ...module.exports };
})
